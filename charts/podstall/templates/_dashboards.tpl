{{/* A dashboard's JSON, fitted to the values. Takes (list ROOT PATH). */}}
{{- define "podstall.dashboard" -}}
{{- $root := first . }}
{{- $text := $root.Files.Get (last .) | replace (print $root.Chart.Home "/blob/main/docs") (trimSuffix "/" $root.Values.docsUrl) }}
{{- $kept := $root.Values.keepLabels | default list }}
{{- if or $kept $root.Values.openshift }}
  {{- $dashboard := mustFromJson $text }}
  {{- range $panel := $dashboard.panels }}
    {{- range $target := $panel.targets }}
      {{- $_ := set $target "expr" (include "podstall.dashboard.query" (list $root $target.expr)) }}
      {{- with $target.legendFormat }}
        {{- $legend := include "podstall.dashboard.labels" (list $root .) }}
        {{- if regexMatch "{{(workload|instance)}}" $legend }}
          {{- range reverse $kept }}{{ $legend = printf "{{%s}} %s" . $legend }}{{ end }}
        {{- end }}
        {{- $_ := set $target "legendFormat" $legend }}
      {{- end }}
    {{- end }}
    {{- with $panel.transformations }}
      {{- $_ := set $panel "transformations" (include "podstall.dashboard.labels" (list $root (toJson .)) | mustFromJson) }}
    {{- end }}
  {{- end }}
  {{- $variables := $dashboard.templating.list }}
  {{- $added := list }}
  {{- range $kept }}
    {{- $own := dict "name" . "label" (title .) "query" (printf "label_values(podstall_leader, %s)" .) }}
    {{- $added = append $added (merge $own (deepCopy (last $variables))) }}
  {{- end }}
  {{- range rest $variables }}
    {{- $_ := set . "query" (include "podstall.dashboard.query" (list $root .query)) }}
  {{- end }}
  {{- $_ := set $dashboard.templating "list" (concat (list (first $variables)) $added (rest $variables)) }}
  {{- $text = toPrettyJson $dashboard }}
{{- end }}
{{- $text }}
{{- end }}

{{/*
Narrows each selector of a query by the variables of keepLabels, and keeps those labels wherever
the query tells workloads or replicas apart. Takes (list ROOT QUERY).
*/}}
{{- define "podstall.dashboard.query" -}}
{{- $query := last . }}
{{- with (first .).Values.keepLabels }}
  {{- $matchers := list }}
  {{- range . }}{{ $matchers = append $matchers (printf `%s=~"$%s"` . .) }}{{ end }}
  {{- $query = regexReplaceAll `\b((?:podstall|process)_[a-z_]+)([^a-z_{]|$)` $query "${1}{}${2}" }}
  {{- $query = $query | replace "{" (printf "{%s, " (join ", " $matchers)) | replace ", }" "}" }}
  {{- $query = regexReplaceAll `\b((?:max by|group by|on) \()(\w)|\b(by \()(namespace)` $query (printf "${1}${3}%s, ${2}${4}" (join ", " .)) }}
{{- end }}
{{- include "podstall.dashboard.labels" (list (first .) $query) }}
{{- end }}

{{/* Renames the labels in a text that OpenShift's Prometheus keeps for its target. Takes (list ROOT TEXT). */}}
{{- define "podstall.dashboard.labels" -}}
{{- if (first .).Values.openshift }}
  {{- regexReplaceAll `([^$\w])(namespace|pod)\b` (last .) "${1}exported_${2}" }}
{{- else }}
  {{- last . }}
{{- end }}
{{- end }}
