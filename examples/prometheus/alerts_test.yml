# promtool test rules alerts_test.yml
rule_files: [alerts.yml]
tests:
  - name: A healthy service raises nothing, not even for an old failed delivery.
    interval: 1m
    input_series:
      - {series: 'up{job="gridproof"}', values: 1x70}
      - {series: 'gridproof_dependency_up{dependency="broker"}', values: 1x70}
      - {series: gridproof_queue_stalled_seconds, values: 5x70}
      - {series: gridproof_workers, values: 2x70}
      - {series: gridproof_failed_jobs, values: 0x70}
      - {series: 'gridproof_instances{puzzle="lilypads", state="solved"}', values: 9x70}
      - {series: 'gridproof_instances{puzzle="lilypads", state="stale"}', values: 0x70}
      - {series: 'gridproof_wrong_instances{puzzle="lilypads"}', values: 0x70}
      - {series: 'gridproof_has_damage{puzzle="lilypads"}', values: 0x70}
      - {series: 'gridproof_instances{puzzle="click-on-all", state="solved"}', values: 0x70}
      - {series: gridproof_audit_period_seconds, values: 3600x70}
      - {series: 'gridproof_last_audit_age_seconds{puzzle="lilypads"}', values: 0+60x70}
      - {series: 'gridproof_last_audit_verdict{puzzle="lilypads", verdict="passed"}', values: 1x70}
      - {series: 'gridproof_last_audit_verdict{puzzle="lilypads", verdict="error"}', values: 0x70}
      - {series: gridproof_webhook_delay_seconds, values: 5x70}
      - {series: 'gridproof_webhooks{state="failed"}', values: 2x70}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 70m, exp_samples: []}

  - name: Each fault raises its alert.
    interval: 1m
    input_series:
      - {series: 'up{job="gridproof", instance="b"}', values: 1 1 0x70}
      - {series: 'gridproof_dependency_up{dependency="broker"}', values: 1 1 0x70}
      - {series: gridproof_queue_stalled_seconds, values: 0+60x70}
      - {series: gridproof_workers, values: 2 2 0x70}
      - {series: gridproof_failed_jobs, values: 0 0 1x70}
      - {series: 'gridproof_instances{puzzle="lilypads", state="stale"}', values: 0 0 9x70}
      - {series: 'gridproof_instances{puzzle="never-audited", state="solved"}', values: 9x70}
      - {series: gridproof_audit_period_seconds, values: 60x70}
      - {series: 'gridproof_last_audit_age_seconds{puzzle="lilypads"}', values: 0+60x70}
      - {series: 'gridproof_last_audit_verdict{puzzle="lilypads", verdict="error"}', values: 0 0 1x70}
      - {series: gridproof_webhook_delay_seconds, values: 0+60x70}
      - {series: 'gridproof_webhooks{state="failed"}', values: 2 2 3x70}
    promql_expr_test:
      - {expr: 'ALERTS{alertstate="firing"}', eval_time: 1m, exp_samples: []}
      - expr: count by (alertname, puzzle) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="GridproofDown"}', value: 1}
          - {labels: '{alertname="GridproofDependencyDown"}', value: 1}
          - {labels: '{alertname="GridproofQueueStalled"}', value: 1}
          - {labels: '{alertname="GridproofNoWorkers"}', value: 1}
          - {labels: '{alertname="GridproofJobsFailed"}', value: 1}
          - {labels: '{alertname="GridproofStaleResults", puzzle="lilypads"}', value: 1}
          - {labels: '{alertname="GridproofAuditCouldNotFinish", puzzle="lilypads"}', value: 1}
          - {labels: '{alertname="GridproofAuditOverdue", puzzle="lilypads"}', value: 1}
          - {labels: '{alertname="GridproofAuditOverdue", puzzle="never-audited"}', value: 1}
          - {labels: '{alertname="GridproofWebhooksDelayed"}', value: 1}
          - {labels: '{alertname="GridproofWebhooksFailed"}', value: 1}

  - name: Wrong and damaged results are told apart, and each alert clears once they are mended.
    interval: 1m
    input_series:
      - {series: 'up{job="gridproof"}', values: 1x5}
      - {series: 'gridproof_wrong_instances{puzzle="pothole"}', values: 0 3 3 0 0}
      - {series: 'gridproof_has_damage{puzzle="pothole"}', values: 0x4}
      - {series: 'gridproof_wrong_instances{puzzle="lilypads"}', values: 0x4}
      - {series: 'gridproof_has_damage{puzzle="lilypads"}', values: 0 1 1 0 0}
    alert_rule_test:
      - eval_time: 2m
        alertname: GridproofWrongResults
        exp_alerts:
          - exp_labels: {severity: critical, puzzle: pothole}
            exp_annotations:
              summary: Results of pothole are wrong. Fix the puzzle, and precompute it again.
      - eval_time: 2m
        alertname: GridproofDamagedResults
        exp_alerts:
          - exp_labels: {severity: critical, puzzle: lilypads}
            exp_annotations:
              summary: Results of lilypads are damaged. Run gridproof precompute --damaged.
    promql_expr_test:
      - {expr: ALERTS, eval_time: 4m, exp_samples: []}

  - name: A restart of the workers and a short replay fire nothing.
    interval: 1m
    input_series:
      - {series: 'up{job="gridproof"}', values: 1x70}
      - {series: gridproof_workers, values: 2 0 0 0 2x66}
      - {series: 'gridproof_instances{puzzle="lilypads", state="stale"}', values: 9x30 0x40}
    promql_expr_test:
      - {expr: 'count_over_time(ALERTS{alertstate="firing"}[70m])', eval_time: 70m, exp_samples: []}

  - name: No audit is overdue while audits are off.
    interval: 1m
    input_series:
      - {series: 'up{job="gridproof"}', values: 1x70}
      - {series: 'gridproof_instances{puzzle="lilypads", state="solved"}', values: 9x70}
      - {series: gridproof_audit_period_seconds, values: 0x70}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 70m, exp_samples: []}

  - name: A missing target and an empty store are noticed.
    interval: 1m
    input_series:
      - {series: 'up{job="another"}', values: 1x70}
      - {series: 'gridproof_instances{puzzle="lilypads", state="solved"}', values: 0x70}
      - {series: gridproof_audit_period_seconds, values: 60x70}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 70m
        exp_samples:
          - {labels: '{alertname="GridproofNotScraped"}', value: 1}
          - {labels: '{alertname="GridproofNothingToAudit"}', value: 1}
