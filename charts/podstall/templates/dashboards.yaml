{{- if .Values.dashboards.enabled }}
{{- range $path, $_ := .Files.Glob "dashboards/*.json" }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ include "podstall.fullname" $ }}-dashboard-{{ base $path | trimSuffix ".json" }}
  namespace: {{ $.Values.dashboards.namespace | default $.Release.Namespace | quote }}
  labels:
    {{- range $key, $value := mergeOverwrite (include "podstall.labels" $ | fromYaml) ($.Values.dashboards.labels | default dict) }}
    {{ $key }}: {{ quote $value }}
    {{- end }}
  {{- with $.Values.dashboards.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
data:
  {{- /* The sidecar puts every dashboard's file into one folder, hence the prefix. */}}
  podstall-{{ base $path }}: |
    {{- include "podstall.dashboard" (list $ $path) | trim | nindent 4 }}
{{- end }}
{{- end }}
