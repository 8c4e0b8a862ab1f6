{{- define "loopscope.monitoringMetadata" -}}
metadata:
  name: {{ include "loopscope.name" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "loopscope.labels" . | nindent 4 }}
    {{- range $name, $value := .Values.prometheusOperator.labels }}
    {{ $name }}: {{ $value | quote }}
    {{- end }}
{{- end }}
{{- $alerts := .Files.Get "files/alerts.yml" | fromYaml }}
{{- range $rule := (first $alerts.groups).rules }}
{{- $_ := set $rule "expr" (get $.Values.alertExpressions $rule.alert | default $rule.expr) }}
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
  {{- toYaml $alerts | nindent 2 }}
{{- else }}
apiVersion: v1
kind: ConfigMap
{{ include "loopscope.monitoringMetadata" . }}
data:
  alerts.yml: |
    {{- toYaml $alerts | nindent 4 }}
{{- end }}
