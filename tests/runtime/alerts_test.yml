# Each alert fires for the site or host that is ill, and not for the one that is well.
rule_files: [../../deploy/alerts.yml]

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="eigenlink",instance="ill"}', values: 0x200}
      - {series: 'up{job="eigenlink",instance="well"}', values: 1x200}
      - {series: 'eigenlink_requests_total{instance="ill",status="503"}', values: 0+9x200}
      - {series: 'eigenlink_requests_total{instance="well",status="503"}', values: 0+1x200}
      - {series: 'eigenlink_requests_total{instance="well",status="200"}', values: 0+999x200}
      - series: eigenlink_request_duration_seconds_bucket{instance="ill",route="/v1/recommendations",le="0.5"}
        values: 0+5x200
      - series: eigenlink_request_duration_seconds_bucket{instance="ill",route="/v1/recommendations",le="+Inf"}
        values: 0+9x200
      - {series: 'eigenlink_redis_used_bytes{site="ill"}', values: 90x200}
      - {series: 'eigenlink_redis_max_bytes{site="ill"}', values: 100x200}
      - {series: 'eigenlink_redis_used_bytes{site="well"}', values: 90x200}
      - {series: 'eigenlink_redis_max_bytes{site="well"}', values: 0x200}
      - {series: 'eigenlink_disk_free_bytes{site="ill"}', values: 90x200}
      - {series: 'eigenlink_disk_needed_bytes{site="ill"}', values: 100x200}
      - {series: 'eigenlink_disk_free_bytes{site="well"}', values: 900x200}
      - {series: 'eigenlink_disk_needed_bytes{site="well"}', values: 100x200}
      - {series: 'eigenlink_backlog_users{site="ill"}', values: 5+1x200}
      - {series: 'eigenlink_backlog_users{site="well"}', values: 900-1x200}
      - {series: 'eigenlink_refit_failures{site="ill"}', values: 1x200}
      - {series: 'eigenlink_refit_failures{site="well"}', values: 0x200}
      - {series: 'eigenlink_model_age_seconds{site="ill"}', values: 90000+60x200}
      - {series: 'eigenlink_accepted_events_total{site="ill"}', values: 0+1x200}
      - {series: 'eigenlink_model_age_seconds{site="well"}', values: 90000+60x200}
      - {series: 'eigenlink_accepted_events_total{site="well"}', values: 7x200}
    promql_expr_test:
      - eval_time: 3h
        expr: count by (site, instance) (ALERTS{alertstate="firing"})
        exp_samples:
          - {labels: '{instance="ill"}', value: 3}
          - {labels: '{site="ill"}', value: 6}
