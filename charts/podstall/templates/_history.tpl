{{/* Whether each replica keeps its history in a claim, which takes a StatefulSet. */}}
{{- define "podstall.history.hasClaims" -}}
{{- if and .Values.history.enabled .Values.history.persistence.enabled }}true{{ end }}
{{- end }}

{{/* The file is where `podstall history` looks by default. */}}
{{- define "podstall.history.config" -}}
file: /var/lib/podstall/history.db
maxAge: {{ quote .Values.history.maxAge }}
maxSize: {{ quote .Values.history.maxSize }}
{{- end }}

{{/* What runs the replicas, as KIND/NAME. A StatefulSet's name and a hash must fit in a label. */}}
{{- define "podstall.workload" -}}
{{- $name := include "podstall.fullname" . }}
{{- if include "podstall.history.hasClaims" . }}statefulset/{{ $name | trunc 52 | trimSuffix "-" }}{{ else }}deployment/{{ $name }}{{ end }}
{{- end }}
