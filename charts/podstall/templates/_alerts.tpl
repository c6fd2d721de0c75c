{{/* The Prometheus rules file. deploy/prometheus/rules.yaml is generated from it. */}}
{{- define "podstall.alerts" -}}
{{- include "podstall.alerts.groups" . | replace " by () (" "(" }}
{{- end }}

{{- define "podstall.alerts.groups" -}}
groups:
  - name: podstall-stalls
    interval: {{ .Values.alerts.evaluationInterval }}
    # Order matters: each rule reads what those above it have just written.
    rules:
      {{- include "podstall.alerts.conditions" . | trim | nindent 6 }}
      {{- include "podstall.alerts.roots" . | trim | nindent 6 }}
      {{- with include "podstall.alerts.stalls" . | trim }}
      {{- nindent 6 . }}
      {{- end }}
  {{- with include "podstall.alerts.health" . | trim }}
  - name: podstall-health
    interval: {{ $.Values.alerts.evaluationInterval }}
    rules:
      {{- nindent 6 . }}
  {{- end }}
{{- end }}

{{/*
The labels that rules group and match by, as YAML. Each list but ownerNames is text for `by` or `on`,
and those from kept on begin with keepLabels.
*/}}
{{- define "podstall.alerts.labels" -}}
{{- $kept := .Values.keepLabels | default list }}
{{- $owners := list }}
{{- range .Values.config.ownerLabels }}
  {{- /* As OwnerLabelName in the program. */}}
  {{- $owners = append $owners (regexReplaceAll "[^a-zA-Z0-9]" . "_") | uniq }}
{{- end }}
{{- range $kept }}
  {{- if or (has . $owners) (hasKey ($.Values.alerts.labels | default dict) .) }}
    {{- fail (printf "%s is in keepLabels, so config.ownerLabels and alerts.labels must not set it" .) }}
  {{- end }}
{{- end }}
{{- /* OpenShift's Prometheus keeps namespace for the one that was scraped. */}}
{{- $ns := .Values.openshift | ternary "exported_namespace" "namespace" }}
{{- $workload := list $ns "workload_kind" "workload" }}
{{- $root := list "root_kind" "root_namespace" "root" }}
{{- $routed := empty $owners | ternary list (list "incident_owner") }}
ns: {{ $ns }}
ownerNames: {{ toJson $owners }}
owners: {{ join ", " $owners | quote }}
kept: {{ join ", " $kept | quote }}
namespace: {{ append $kept $ns | join ", " | quote }}
workload: {{ concat $kept $workload | join ", " | quote }}
ownedWorkload: {{ concat $kept $workload $owners | join ", " | quote }}
root: {{ concat $kept $root | join ", " | quote }}
rootedWorkload: {{ concat $kept $workload $root | join ", " | quote }}
incident: {{ concat $kept $root $routed | join ", " | quote }}
alert: {{ concat $kept $workload $root $owners $routed | join ", " | quote }}
source: {{ concat $kept (list "holder" "source") | join ", " | quote }}
request: {{ concat $kept (list "verb" "resource") | join ", " | quote }}
{{- end }}

{{/* An alert's labels, and its first annotation. Takes (list ROOT NAME ITS_VALUES). */}}
{{- define "podstall.alerts.routing" -}}
{{- $root := first . }}
{{- $labels := merge (dict "severity" (last .).severity) ($root.Values.alerts.labels | default dict) }}
{{- /* A rule's label would replace the owner's, so it is made a fallback. */}}
{{- range (include "podstall.alerts.labels" $root | fromYaml).ownerNames }}
  {{- if hasKey $labels . }}
    {{- $_ := set $labels . (printf "{{ if $labels.%s }}{{ $labels.%s }}{{ else }}%s{{ end }}" . . (get $labels .)) }}
  {{- end }}
{{- end -}}
labels:
  {{- toYaml $labels | nindent 2 }}
annotations:
  runbook_url: {{ trimSuffix "/" $root.Values.docsUrl }}/runbooks/{{ index . 1 }}.md
{{- end }}
