# For `promtool test rules`.
rule_files: [../../packaging/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - series: loopscope_process_info{job="j",instance="h",process="0",name="api",unit="api.service",pod_uid="u"}
        values: 1x20
      - series: loopscope_process_info{job="j",instance="h",process="1",name="calm"}
        values: 1x20
      - series: loopscope_process_stalls_total{job="j",instance="h",process="0"}
        values: 0+2x20
      - series: loopscope_process_findings_ongoing{job="j",instance="h",process="0",kind="pool_saturation"}
        values: 1x20
      - series: loopscope_loop_held_seconds{job="j",instance="h",process="0",loop="main"}
        values: 6x20
      - series: loopscope_loop_utilization_ratio{job="j",instance="h",process="0",loop="main"}
        values: 1x20
      - series: loopscope_loop_utilization_ratio{job="j",instance="h",process="1",loop="main"}
        values: 0x20
    promql_expr_test:
      - expr: count by (name, unit) (ALERTS{alertstate="firing"})
        eval_time: 15m
        exp_samples: [{labels: '{name="api",unit="api.service"}', value: 4}]
  - interval: 1m
    input_series:
      - series: loopscope_updated_timestamp_seconds{job="j",instance="gone"}
        values: 0+60x5 stale
      - series: loopscope_updated_timestamp_seconds{job="j",instance="running"}
        values: 0+60x20
      - series: up{job="loopscope",instance="never-up"}
        values: 0x20
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 8m
        exp_samples:
          - {labels: '{alertname="LoopscopeIsGone",instance="gone"}', value: 1}
          - {labels: '{alertname="LoopscopeIsGone",instance="never-up"}', value: 1}
