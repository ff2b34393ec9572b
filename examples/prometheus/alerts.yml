# These expect the scrape job to be named gridproof, as it is in prometheus.yml.
# Every API process reports the same store, hence max().
groups:
  - name: gridproof
    rules:
      - alert: GridproofDown
        expr: up{job="gridproof"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or refuses the scraper's token."

      - alert: GridproofNotScraped
        expr: absent(up{job="gridproof"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: Prometheus has no target in the job gridproof, so no other alert can fire.

      - alert: GridproofDependencyDown
        expr: min by (dependency) (gridproof_dependency_up) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The API cannot use its {{ $labels.dependency }}.

      - alert: GridproofQueueStalled
        expr: max(gridproof_queue_stalled_seconds) > 60
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Jobs are open, but none has moved. /readyz names what is down.

      - alert: GridproofNoWorkers
        expr: max(gridproof_workers) == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No worker is running, so no job can start.

      - alert: GridproofJobsFailed
        expr: max(gridproof_failed_jobs) > 0
        labels: {severity: warning}
        annotations:
          summary: Jobs could not finish. Retry or dismiss them under "Needs attention".

      # One of the next two fires exactly while a puzzle's status is failed.
      - alert: GridproofWrongResults
        expr: max by (puzzle) (gridproof_wrong_instances) > 0
        labels: {severity: critical}
        annotations:
          summary: Results of {{ $labels.puzzle }} are wrong. Fix the puzzle, and precompute it again.

      - alert: GridproofDamagedResults
        expr: max by (puzzle) (gridproof_has_damage) > 0
        labels: {severity: critical}
        annotations:
          summary: Results of {{ $labels.puzzle }} are damaged. Run gridproof precompute --damaged.

      # The hour leaves time for the replay or the sweep that follows a new version.
      - alert: GridproofStaleResults
        expr: max by (puzzle) (gridproof_instances{state="stale"}) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Results of {{ $labels.puzzle }} are from another version. Precompute it again.

      - alert: GridproofAuditCouldNotFinish
        expr: max by (puzzle) (gridproof_last_audit_verdict{verdict="error"}) > 0
        labels: {severity: critical}
        annotations:
          summary: The last audit of {{ $labels.puzzle }} could not finish.

      # A puzzle with stored results should have had an audit within the last two periods.
      - alert: GridproofAuditOverdue
        expr: >-
          (
            max by (puzzle) (gridproof_instances) > 0
            unless on (puzzle)
            gridproof_last_audit_age_seconds < 2 * scalar(max(gridproof_audit_period_seconds))
          )
          and on () max(gridproof_audit_period_seconds) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Audits are switched on, but {{ $labels.puzzle }} has had none lately.

      - alert: GridproofNothingToAudit
        expr: max(gridproof_instances) == 0 and max(gridproof_audit_period_seconds) > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: Audits are switched on, but the store is empty. Is it the right database?

      - alert: GridproofWebhooksDelayed
        expr: max(gridproof_webhook_delay_seconds) > 300
        labels: {severity: warning}
        annotations:
          summary: The receiver is not accepting announcements. /v1/webhooks says why.

      # Failed deliveries stay on record for weeks, so only a rise counts.
      - alert: GridproofWebhooksFailed
        expr: >-
          max(gridproof_webhooks{state="failed"})
          > min(min_over_time(gridproof_webhooks{state="failed"}[1d]))
        labels: {severity: critical}
        annotations:
          summary: An announcement ran out of retries. /v1/webhooks lists it.
