# One target for each API host. A key shows its own site, so another site needs a job of its own.
rule_files: [alerts.yml]

scrape_configs:
  - job_name: eigenlink
    scrape_interval: 30s
    authorization:
      credentials_file: /etc/prometheus/eigenlink.key
    static_configs:
      - targets: ["127.0.0.1:8000"]
