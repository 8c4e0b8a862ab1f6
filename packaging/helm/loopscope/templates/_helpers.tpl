{{- define "loopscope.name" -}}
{{ ternary .Release.Name (printf "%s-loopscope" .Release.Name) (contains "loopscope" .Release.Name) | trunc 56 | trimSuffix "-" }}
{{- end }}

{{- define "loopscope.selector" -}}
app.kubernetes.io/name: loopscope
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "loopscope.labels" -}}
{{ include "loopscope.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{/* Not empty if the Prometheus Operator is to be used. */}}
{{- define "loopscope.hasOperator" -}}
{{- $wish := toString .Values.prometheusOperator.enabled }}
{{- if or (eq $wish "true") (and (eq $wish "auto") (.Capabilities.APIVersions.Has "monitoring.coreos.com/v1")) }}yes{{ end }}
{{- end }}
