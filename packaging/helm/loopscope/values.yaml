image:
  # No registry has the image. Push the one that scripts/package makes to yours, and name it here.
  repository: localhost/loopscope
  # By default, the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  # The names of Secrets.
  pullSecrets: []

# Adds CAP_SYS_ADMIN. Before Linux 6.10, phases and pool jobs are timed exactly only with it; without it they are
# sampled. Verdicts, lines, requests and the profile need no more than the default.
sysAdmin: false

# Metrics and profiles are served on the pod's address, with no authentication. For IPv6, use "[::]".
address: 0.0.0.0
port: 19470

# More options for `loopscope watch`, such as [--stall, 250ms, --no-requests].
extraArgs: []

recordings:
  # The oldest are deleted to stay under this.
  limit: 256MB
  # A folder of the node's in which they outlast the pod. By default they go with it.
  hostPath: ""

# With the Prometheus Operator, the chart makes a PodMonitor and a PrometheusRule. Without it, the pods'
# annotations are for scraping, and the rules are in a ConfigMap.
prometheusOperator:
  # true, false, or auto to ask the cluster.
  enabled: auto
  # The labels by which your Prometheus selects them.
  labels: {}

# Expressions that replace those of files/alerts.yml, by the alert's name. These two are written for hosts, but a
# cluster has nodes without Node.js, and pods that come and go.
alertExpressions:
  LoopscopeSeesNoLoop: loopscope_loops == 0 unless on () loopscope_loops > 0
  LoopscopeIsGone: >-
    up{job=~".*loopscope.*"} == 0 or up{app_kubernetes_io_name="loopscope"} == 0
    or absent(loopscope_updated_timestamp_seconds)

resources:
  requests:
    cpu: 50m
    memory: 128Mi
  limits:
    # The largest source map takes over half of this.
    memory: 1Gi

nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - operator: Exists
priorityClassName: ""
