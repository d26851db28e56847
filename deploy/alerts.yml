# Prometheus's rules for servers that are scraped as the job "captions".
groups:
  - name: captions
    rules:
      - alert: CaptionsServerDown
        expr: up{job="captions"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. Check that it runs, and Prometheus's token."

      - alert: CaptionsDroppingSpeech
        expr: increase(captions_server_dropped_audio_seconds_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} left speech without captions. Lower its --max-load, or use a smaller --model."

      - alert: CaptionsLagging
        expr: |
          1 - rate(captions_server_lag_seconds_bucket{le="1.5"}[1m])
            / ignoring (le) rate(captions_server_lag_seconds_count[1m]) > 0.1
        for: 30s
        labels: {severity: warning}
        annotations:
          summary: "Streams on {{ $labels.instance }} are often over 1.5 s behind. Look for other work on its cores."

      # One server's refusal is no harm while another has room, as the balancer tries that one.
      - alert: CaptionsRefusingClients
        expr: |
          sum by (job) (increase(captions_server_refusals_total{reason=~"full|load|behind"}[1m])) > 0
            and min by (job) (sum by (job, instance) (captions_server_unready)) == 1
        for: 15s
        labels: {severity: critical}
        annotations:
          summary: "No server has room, and clients are being turned away. Add a server."

      - alert: CaptionsNearlyFull
        expr: sum by (job) (captions_server_streams) / sum by (job) (captions_server_capacity_streams) > 0.8
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Over 80% of the places for streams are taken. Add a server."
