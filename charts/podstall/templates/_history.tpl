{{/* Whether each replica keeps its history in a claim, which takes a StatefulSet. */}}
{{- define "podstall.history.hasClaims" -}}
{{- if and .Values.history.enabled .Values.history.persistence.enabled }}true{{ end }}
{{- end }}

{{/* A size such as 1Gi, which the schema has checked, in MiB. */}}
{{- define "podstall.history.mebibytes" -}}
{{- mul (regexFind "^[0-9]+" . | atoi) (get (dict "Mi" 1 "Gi" 1024 "Ti" 1048576) (trunc -2 .)) }}
{{- end }}

{{/* The file is where `podstall history` looks by default. */}}
{{- define "podstall.history.config" -}}
{{- if include "podstall.history.hasClaims" . }}
  {{- $file := .Values.history.maxSize | default "16Mi" }}
  {{- $claim := .Values.history.persistence.size }}
  {{- if lt (include "podstall.history.mebibytes" $claim | atoi) (include "podstall.history.mebibytes" $file | mul 2) }}
    {{- fail (printf "history.persistence.size (%s) must be at least twice history.maxSize (%s), to hold the file and its journal" $claim $file) }}
  {{- end }}
{{- end }}
file: /var/lib/podstall/history.db
{{- with .Values.history.maxAge }}
maxAge: {{ quote . }}
{{- end }}
{{- with .Values.history.maxSize }}
maxSize: {{ quote . }}
{{- end }}
{{- end }}

{{/* What runs the replicas, as KIND/NAME. A StatefulSet's name and a hash must fit in a label. */}}
{{- define "podstall.workload" -}}
{{- $name := include "podstall.fullname" . }}
{{- if include "podstall.history.hasClaims" . }}statefulset/{{ $name | trunc 52 | trimSuffix "-" }}{{ else }}deployment/{{ $name }}{{ end }}
{{- end }}
