{{- include "podstall.fillValues" . -}}
{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "podstall.fullname" $ }}-dashboard-{{ base $path | trimSuffix ".json" }}
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- include "podstall.labels" $ | nindent 4 }}
    {{- range $key, $value := $.Values.dashboards.labels }}
    {{ $key }}: {{ quote $value }}
    {{- end }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* The sidecar puts every dashboard's file into one folder, hence the prefix. */}}
  podstall-{{ base $path }}: |
    {{- $.Files.Get $path | replace (print $.Chart.Home "/blob/main/docs") (trimSuffix "/" $.Values.docsUrl) | trim | nindent 4 }}
{{- end }}
{{- end }}
