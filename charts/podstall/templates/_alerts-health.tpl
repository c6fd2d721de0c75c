{{/* The alerts on podstall itself. */}}
{{- define "podstall.alerts.health" -}}
{{- /* While all is well, the last contact is at most about half as old. */}}
{{- $silentSeconds := 180 }}
{{- $by := include "podstall.alerts.labels" . | fromYaml }}

{{- with .Values.alerts.outOfContact }}{{ if .enabled }}
# The leader's contact counts or, when none leads, the best of any replica.
- alert: PodstallOutOfContact
  expr: |
    time() - (
      max by ({{ $by.kept }}) (podstall_last_contact_timestamp_seconds and podstall_leader == 1)
      or max by ({{ $by.kept }}) (podstall_last_contact_timestamp_seconds)
    ) > {{ $silentSeconds }}
  for: {{ .delay }}
  {{- include "podstall.alerts.routing" (list $ "PodstallOutOfContact" .) | nindent 2 }}
    summary: podstall is out of contact with the API server
    description: New stalls and recoveries go unnoticed until it can watch Pods again.
{{- end }}{{ end }}

{{- with .Values.alerts.absent }}{{ if .enabled }}
- alert: PodstallAbsent
  {{- if $by.kept }}
  # A cluster is missed for a day after it was last scraped.
  expr: |
    (
      group by ({{ $by.kept }}) (last_over_time(podstall_leader[1d])) unless on ({{ $by.kept }}) podstall_leader == 1
      or absent_over_time(podstall_leader[1d])
    ) unless on ({{ $by.kept }}) ALERTS{alertname="PodstallOutOfContact"}
  {{- else }}
  expr: absent(podstall_leader == 1) unless on () ALERTS{alertname="PodstallOutOfContact"}
  {{- end }}
  for: {{ .delay }}
  {{- include "podstall.alerts.routing" (list $ "PodstallAbsent" .) | nindent 2 }}
    summary: Prometheus sees no podstall leader
    description: podstall is not running, is not scraped, or cannot take its Lease. New stalls do not alert.
{{- end }}{{ end }}

{{- with .Values.alerts.configRejected }}{{ if .enabled }}
- alert: PodstallConfigRejected
  expr: min by ({{ $by.kept }}) (podstall_config_last_reload_successful) == 0
  for: {{ .delay }}
  {{- include "podstall.alerts.routing" (list $ "PodstallConfigRejected" .) | nindent 2 }}
    summary: podstall rejected its new configuration
    description: It runs on the last good one, but a replica that restarts will not come up. Its log names the mistake.
{{- end }}{{ end }}

{{- with .Values.alerts.requestsDenied }}{{ if .enabled }}
- alert: PodstallRequestsDenied
  expr: sum by ({{ $by.request }}) (rate(podstall_api_errors_total{code=~"401|403"}[10m])) > 0
  for: {{ .delay }}
  {{- include "podstall.alerts.routing" (list $ "PodstallRequestsDenied" .) | nindent 2 }}
    summary: podstall may not {{ `{{ $labels.verb }} {{ $labels.resource }}` }}
    description: The API server keeps refusing it, so an output or some evidence is missing.
{{- end }}{{ end }}
{{- end }}
