# Prometheus alert rules for the metrics of `loopscope watch --listen`. An alert about a process carries its name,
# unit, container and pod, so that it can be routed to the service's owner.
groups:
  - name: loopscope
    rules:
      - alert: EventLoopStarved
        expr: >
          (loopscope_process_findings_ongoing{kind=~"nexttick_starvation|microtask_starvation"} > 0)
          * on (job, instance, process) group_left (name, unit, container, pod) loopscope_process_info
        for: 2s
        labels:
          severity: critical
        annotations:
          summary: "An event loop of {{ $labels.name }} on {{ $labels.instance }} is starved ({{ $labels.kind }})"
          description: "It answers nothing while this lasts. The log of loopscope watch names the function."

      - alert: EventLoopStuck
        expr: >
          (loopscope_loop_held_seconds > 5)
          * on (job, instance, process) group_left (name, unit, container, pod) loopscope_process_info
        labels:
          severity: critical
        annotations:
          summary: "An event loop of {{ $labels.name }} on {{ $labels.instance }} has not polled for {{ $value | humanizeDuration }}"
          description: "Run loopscope inspect on the id in loopscope_process_id, process {{ $labels.process }}."

      - alert: EventLoopStallsOften
        expr: >
          (increase(loopscope_process_stalls_total[10m]) > 10)
          * on (job, instance, process) group_left (name, unit, container, pod) loopscope_process_info
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.name }} on {{ $labels.instance }} has stalled over 10 times in 10 minutes"

      - alert: EventLoopOverloaded
        expr: >
          (avg_over_time(loopscope_loop_utilization_ratio[5m]) > 0.9)
          * on (job, instance, process) group_left (name, unit, container, pod) loopscope_process_info
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "An event loop of {{ $labels.name }} on {{ $labels.instance }} is busy {{ $value | humanizePercentage }} of the time"

      - alert: ThreadPoolSaturated
        expr: >
          (loopscope_process_findings_ongoing{kind="pool_saturation"} > 0)
          * on (job, instance, process) group_left (name, unit, container, pod) loopscope_process_info
        for: 30s
        labels:
          severity: warning
        annotations:
          summary: "File, DNS and crypto work of {{ $labels.name }} on {{ $labels.instance }} is waiting for a pool thread"

      # By its series for an hour, whatever the job is called, and for as long as a job with its name cannot scrape it.
      - alert: LoopscopeIsGone
        expr: >
          (max_over_time(loopscope_updated_timestamp_seconds[1h]) unless loopscope_updated_timestamp_seconds)
          or up{job=~".*loopscope.*"} == 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "loopscope on {{ $labels.instance }} does not answer, so it cannot warn of a stall"

      - alert: LoopscopeSeesNoLoop
        expr: loopscope_loops == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "loopscope on {{ $labels.instance }} traces no loop, so it cannot warn of one"

      - alert: LoopscopeIsStale
        expr: time() - loopscope_updated_timestamp_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: "The figures of loopscope on {{ $labels.instance }} have stopped changing"

      - alert: LoopscopeLosesEvents
        expr: increase(loopscope_lost_events_total[10m]) > 0
        labels:
          severity: info
        annotations:
          summary: "loopscope on {{ $labels.instance }} has lost events, and may have missed a stall"

      - alert: LoopscopeCannotSee
        expr: increase(loopscope_losses_total{kind=~"readings|intervals"}[10m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "loopscope on {{ $labels.instance }} has lost {{ $labels.kind }}, and may have missed a stall"
