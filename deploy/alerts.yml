groups:
  - name: eigenlink
    rules:
      - alert: EigenlinkDown
        expr: up{job=~"eigenlink.*"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer, or can't reach Redis."

      - alert: EigenlinkErrors
        expr: >-
          sum by (instance) (rate(eigenlink_requests_total{status=~"5.."}[5m]))
          / sum by (instance) (rate(eigenlink_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Over 1% of requests to {{ $labels.instance }} fail. Its log says why."

      - alert: EigenlinkSlowLists
        expr: >-
          histogram_quantile(0.99, sum by (instance, le)
          (rate(eigenlink_request_duration_seconds_bucket{route="/v1/recommendations"}[5m]))) > 0.25
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Over 1% of lists from {{ $labels.instance }} take more than 250 ms."

      - alert: EigenlinkRedisNearlyFull
        expr: max by (site) (eigenlink_redis_used_bytes / (eigenlink_redis_max_bytes > 0)) > 0.85
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The Redis of {{ $labels.site }} is over 85% full. Once full, it refuses events."

      - alert: EigenlinkDiskNearlyFull
        expr: min by (site) (eigenlink_disk_free_bytes / eigenlink_disk_needed_bytes) < 2
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The disk under the Redis of {{ $labels.site }} is nearly full. Free some space."

      - alert: EigenlinkDiskFull
        expr: min by (site) (eigenlink_disk_free_bytes / eigenlink_disk_needed_bytes) < 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.site }} refuses events, as the disk under its Redis is full."

      - alert: EigenlinkFoldInsStalled
        # A busy site always has a backlog, but it falls now and then.
        expr: >-
          max by (site) (eigenlink_backlog_users > 0 and resets(eigenlink_backlog_users[10m]) == 0)
        for: 20m
        labels: {severity: warning}
        annotations:
          summary: "The backlog of {{ $labels.site }} does not fall. Are its workers running?"

      - alert: EigenlinkRefitsFail
        expr: max by (site) (eigenlink_refit_failures) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The last refit of {{ $labels.site }} failed. `eigenlink status` says why."

      - alert: EigenlinkModelStale
        expr: >-
          max by (site) (eigenlink_model_age_seconds > 86400
          and increase(eigenlink_accepted_events_total[1d]) > 0)
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.site }} takes events, but its model is over a day old."
