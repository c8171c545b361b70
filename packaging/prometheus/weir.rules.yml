# Alerts for weir. List this file under rule_files, and name the scrape job "weir".
groups:
  - name: weir
    rules:
      - alert: WeirDown
        expr: up{job="weir"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "weir on {{ $labels.instance }} cannot be scraped"
      # These four are /healthz, by part. The cause is looked up, since a change of it must not restart the wait.
      - alert: WeirBrokerDisconnected
        expr: max without (cause) (weir_problem{part="broker"})
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "weir on {{ $labels.instance }} has no broker; readings are lost once the broker's queue is full"
          description: &cause >-
            {{ range printf "weir_problem{instance=%q,part=%q,name=%q}" $labels.instance $labels.part (or $labels.name "") | query }}{{ .Labels.cause }}{{ end }}
      - alert: WeirDiskFailing
        expr: max without (cause) (weir_problem{part="disk"})
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "weir on {{ $labels.instance }} cannot write its state"
          description: *cause
      - alert: WeirUpstreamFailing
        expr: label_replace(max without (cause) (weir_problem{part="upstream"}), "upstream", "$1", "name", "(.*)")
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "weir on {{ $labels.instance }} cannot deliver to {{ $labels.name }}"
          description: *cause
      - alert: WeirReadingsNotCounted
        expr: max without (cause) (weir_problem{part!~"broker|disk|upstream"})
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "weir on {{ $labels.instance }} is refusing a whole device, or is getting no readings"
          description: *cause
      - alert: WeirBrokerLostMessages
        expr: increase(weir_broker_sessions_lost_total[1h]) > 0 or increase(weir_broker_skipped_ids_total[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The broker of {{ $labels.instance }} forgot weir's session, or seems to have dropped messages"
      - alert: WeirStateDamaged
        expr: weir_disk_damage_reports > 0
        labels: {severity: warning}
        annotations:
          summary: "weir on {{ $labels.instance }} found its state damaged; check the storage"
      - alert: WeirOutboxFilling
        expr: predict_linear(weir_outbox_size_bytes[1h], 6 * 3600) > weir_outbox_limit_bytes
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The outbox on {{ $labels.instance }} will be full within six hours"
      - alert: WeirResultsLost
        expr: increase(weir_results_total{outcome=~"dropped|set_aside"}[1h]) > 0
        labels: {severity: critical}
        annotations:
          summary: "Results from {{ $labels.instance }} did not reach {{ $labels.upstream }}: {{ $labels.outcome }}"
      - alert: WeirMessagesRefused
        expr: rate(weir_messages_total{outcome="refused"}[15m]) / ignoring (outcome) rate(weir_messages_received_total[15m]) > 0.05
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "weir on {{ $labels.instance }} refuses over 5% of messages; `weir status` says why"
      - alert: WeirReadingsRefused
        expr: increase(weir_readings_total{outcome="refused"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} on {{ $labels.instance }} is at a limit, and refuses readings"
      - alert: WeirPipelineSilent
        expr: increase(weir_pipeline_messages_total[1h]) == 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Pipeline {{ $labels.pipeline }} on {{ $labels.instance }} has had no message for over an hour"
      - alert: WeirDevicesSilent
        expr: weir_devices{state="silent"} / ignoring (state) weir_devices_known > 0.1
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: "Over a tenth of the devices of {{ $labels.instance }} are silent; `weir status` names them"
