# gridproof tokens create prometheus --role read > token
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: gridproof
    authorization:
      credentials_file: token
    static_configs:
      - targets: ["127.0.0.1:8000"] # each API process, and not the proxy
