{{- define "loopscope.monitoringMetadata" -}}
metadata:
  name: {{ include "loopscope.name" . }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "loopscope.labels" . | nindent 4 }}
    {{- with .Values.prometheusOperator.labels }}
    {{- toYaml . | nindent 4 }}
    {{- end }}
{{- end }}
{{- if include "loopscope.hasOperator" . }}
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
{{ include "loopscope.monitoringMetadata" . }}
spec:
  selector:
    matchLabels:
      {{- include "loopscope.selector" . | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
      # The pod and the container in a metric are the traced process's, and not loopscope's.
      honorLabels: true
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
{{ include "loopscope.monitoringMetadata" . }}
spec:
  {{- .Files.Get "files/alerts.yml" | nindent 2 }}
{{- else }}
apiVersion: v1
kind: ConfigMap
{{ include "loopscope.monitoringMetadata" . }}
data:
  alerts.yml: |
    {{- .Files.Get "files/alerts.yml" | nindent 4 }}
{{- end }}
