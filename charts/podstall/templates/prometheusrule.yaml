{{- if and .Values.alerts.enabled (include "podstall.hasOperator" .) }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "podstall.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podstall.operatorLabels" (list . "ruleSelector") | nindent 4 }}
spec:
  {{- include "podstall.alerts" . | nindent 2 }}
{{- else if .Values.alerts.enabled }}
{{- /* Without the Operator, the same rules are there to be mounted into Prometheus. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "podstall.fullname" . }}-rules
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podstall.labels" . | nindent 4 }}
data:
  podstall.rules.yaml: |
    {{- include "podstall.alerts" . | nindent 4 }}
{{- end }}
