# For `promtool test rules`: every alert fires for the gateway "bad", and none for "good".
rule_files: [../../packaging/prometheus/weir.rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="weir",instance="good"}', values: 1x200}
      - {series: 'up{job="weir",instance="bad"}', values: 0x200}
      - {series: 'weir_problem{part="broker",cause="EOF",instance="good"}', values: _x127 1x1 stale}
      - {series: 'weir_problem{part="broker",cause="EOF",instance="bad"}', values: 1x200}
      - {series: 'weir_problem{part="pipeline",name="env",cause="not JSON",instance="bad"}', values: 1x200}
      - {series: 'weir_devices_known{instance="good"}', values: 30x200}
      - {series: 'weir_devices_known{instance="bad"}', values: 30x200}
      - {series: 'weir_devices{state="silent",instance="good"}', values: 1x200}
      - {series: 'weir_devices{state="silent",instance="bad"}', values: 4x200}
      - {series: 'weir_broker_sessions_lost_total{instance="good"}', values: 1x200}
      - {series: 'weir_broker_sessions_lost_total{instance="bad"}', values: 0x100 1x100}
      - {series: 'weir_problem{part="disk",cause="no space",instance="bad"}', values: 1x200}
      - {series: 'weir_disk_damage_reports{instance="good"}', values: 0x200}
      - {series: 'weir_disk_damage_reports{instance="bad"}', values: 1x200}
      - {series: 'weir_problem{part="upstream",name="db",cause="503",instance="good"}', values: _x100 1x5 stale}
      - {series: 'weir_problem{part="upstream",name="db",cause="503",instance="bad"}', values: 1x125 stale}
      - {series: 'weir_problem{part="upstream",name="db",cause="400: field type conflict",instance="bad"}', values: _x126 1x70}
      - {series: 'weir_outbox_size_bytes{instance="good"}', values: 0+1x200}
      - {series: 'weir_outbox_size_bytes{instance="bad"}', values: 0+3x200}
      - {series: 'weir_outbox_limit_bytes{instance="good"}', values: 1000x200}
      - {series: 'weir_outbox_limit_bytes{instance="bad"}', values: 1000x200}
      - {series: 'weir_results_total{outcome="dropped",instance="good"}', values: 0x200}
      - {series: 'weir_results_total{outcome="dropped",instance="bad"}', values: 0+1x200}
      - {series: 'weir_messages_received_total{instance="good"}', values: 0+100x200}
      - {series: 'weir_messages_received_total{instance="bad"}', values: 0+100x200}
      - {series: 'weir_messages_total{outcome="refused",instance="good"}', values: 0+1x200}
      - {series: 'weir_messages_total{outcome="refused",instance="bad"}', values: 0+10x200}
      - {series: 'weir_readings_total{outcome="refused",instance="good"}', values: 0x200}
      - {series: 'weir_readings_total{outcome="refused",instance="bad"}', values: 0+1x200}
      - {series: 'weir_pipeline_messages_total{instance="good"}', values: 0+1x200}
      - {series: 'weir_pipeline_messages_total{instance="bad"}', values: 5x200}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 130m
        exp_samples:
          - {labels: '{alertname="WeirDown",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirBrokerDisconnected",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirBrokerLostMessages",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirDiskFailing",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirStateDamaged",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirUpstreamFailing",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirOutboxFilling",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirResultsLost",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirMessagesRefused",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirReadingsRefused",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirPipelineSilent",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirReadingsNotCounted",instance="bad"}', value: 1}
          - {labels: '{alertname="WeirDevicesSilent",instance="bad"}', value: 1}
    alert_rule_test:
      - alertname: WeirUpstreamFailing
        eval_time: 130m
        exp_alerts:
          - exp_labels: {severity: warning, instance: bad, part: upstream, name: db, upstream: db}
            exp_annotations: {summary: weir on bad cannot deliver to db, description: "400: field type conflict"}
      - alertname: WeirDiskFailing
        eval_time: 130m
        exp_alerts:
          - exp_labels: {severity: critical, instance: bad, part: disk}
            exp_annotations: {summary: weir on bad cannot write its state, description: no space}
