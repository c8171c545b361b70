# For `promtool test rules`: every alert fires for the gateway "bad", and none for "good".
rule_files: [../../packaging/prometheus/weir.rules.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="weir",instance="good"}', values: 1x200}
      - {series: 'up{job="weir",instance="bad"}', values: 0x200}
      - {series: 'weir_broker_connected{instance="good"}', values: 1x200}
      - {series: 'weir_broker_connected{instance="bad"}', values: 0x200}
      - {series: 'weir_broker_sessions_lost_total{instance="good"}', values: 1x200}
      - {series: 'weir_broker_sessions_lost_total{instance="bad"}', values: 0x100 1x100}
      - {series: 'weir_disk_up{instance="good"}', values: 1x200}
      - {series: 'weir_disk_up{instance="bad"}', values: 0x200}
      - {series: 'weir_disk_damage_reports{instance="good"}', values: 0x200}
      - {series: 'weir_disk_damage_reports{instance="bad"}', values: 1x200}
      - {series: 'weir_upstream_up{instance="good"}', values: 1x100 0x5 1x100}
      - {series: 'weir_upstream_up{instance="bad"}', values: 0x200}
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
