rule_files: [alerts.yml]
evaluation_interval: 15s

tests:
  - name: a restart is no alarm, but a server that stays away is
    interval: 15s
    input_series:
      - {series: 'up{job="captions",instance="a"}', values: 1 0 0 1x20}
      - {series: 'up{job="captions",instance="b"}', values: 1 0x22}
    alert_rule_test:
      - {eval_time: 30s, alertname: CaptionsServerDown}
      - eval_time: 2m
        alertname: CaptionsServerDown
        exp_alerts:
          - exp_labels: {severity: critical, job: captions, instance: b}
            exp_annotations: {summary: "b cannot be scraped. Check that it runs, and Prometheus's token."}

  - name: one drop is told at once, and then forgotten
    interval: 15s
    input_series:
      - {series: 'captions_server_dropped_audio_seconds_total{instance="a"}', values: 0x3 2x40}
    alert_rule_test:
      - {eval_time: 45s, alertname: CaptionsDroppingSpeech}
      - eval_time: 1m
        alertname: CaptionsDroppingSpeech
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations: {summary: "a left speech without captions. Lower its --max-load, or use a smaller --model."}
      - {eval_time: 7m, alertname: CaptionsDroppingSpeech}

  - name: lag counts when it is frequent, and an idle server has none
    interval: 15s
    input_series:
      - {series: 'captions_server_lag_seconds_bucket{instance="a",le="1.5"}', values: 0+70x12}
      - {series: 'captions_server_lag_seconds_count{instance="a"}', values: 0+100x12}
      - {series: 'captions_server_lag_seconds_bucket{instance="b",le="1.5"}', values: 0+95x12}
      - {series: 'captions_server_lag_seconds_count{instance="b"}', values: 0+100x12}
      - {series: 'captions_server_lag_seconds_bucket{instance="c",le="1.5"}', values: 0x12}
      - {series: 'captions_server_lag_seconds_count{instance="c"}', values: 0x12}
    alert_rule_test:
      - eval_time: 2m
        alertname: CaptionsLagging
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations: {summary: "Streams on a are often over 1.5 s behind. Look for other work on its cores."}

  - name: refusals count only once no server has room, and wrong tokens never
    interval: 15s
    input_series:
      - {series: 'captions_server_refusals_total{job="captions",instance="a",reason="load"}', values: 0+1x16 16x16}
      - {series: 'captions_server_refusals_total{job="captions",instance="a",reason="token"}', values: 0+1x32}
      - {series: 'captions_server_unready{job="captions",instance="a",reason="load"}', values: 1x32}
      - {series: 'captions_server_unready{job="captions",instance="b",reason="load"}', values: 0x32}
      - {series: 'captions_server_unready{job="captions",instance="b",reason="full"}', values: 0x8 1x23}
    alert_rule_test:
      - {eval_time: 2m, alertname: CaptionsRefusingClients}
      - eval_time: 3m
        alertname: CaptionsRefusingClients
        exp_alerts:
          - exp_labels: {severity: critical, job: captions}
            exp_annotations: {summary: "No server has room, and clients are being turned away. Add a server."}
      - {eval_time: 7m, alertname: CaptionsRefusingClients}

  - name: places are counted over all servers and protocols
    interval: 1m
    input_series:
      - {series: 'captions_server_streams{job="captions",instance="a",protocol="captions"}', values: 5x30}
      - {series: 'captions_server_streams{job="captions",instance="b",protocol="deepgram"}', values: 1x14 4x15}
      - {series: 'captions_server_capacity_streams{job="captions",instance="a"}', values: 5x30}
      - {series: 'captions_server_capacity_streams{job="captions",instance="b"}', values: 5x30}
    alert_rule_test:
      - {eval_time: 14m, alertname: CaptionsNearlyFull}
      - eval_time: 26m
        alertname: CaptionsNearlyFull
        exp_alerts:
          - exp_labels: {severity: warning, job: captions}
            exp_annotations: {summary: "Over 80% of the places for streams are taken. Add a server."}
