{{/*
Gives its default to each value that is missing because it is newer than the installed chart:
`helm upgrade --reuse-values` reads that chart's values.yaml in place of this one's. Every template
calls this first, since Helm promises no order among them.

Helm hides values.yaml from templates, so hack/generate copies the defaults to added-values.yaml,
each map before its keys. The values of the first release are not among them: one of those is
missing only where the user has removed it with null, as for runAsUser on OpenShift.
*/}}
{{- define "podstall.fillValues" -}}
{{- range (.Files.Get "added-values.yaml" | fromYaml).values }}
  {{- $parent := $.Values }}
  {{- range initial .path }}
    {{- /* Below a map that the user has removed, the default goes to a stand-in and is lost. */}}
    {{- $child := get $parent . }}
    {{- $parent = kindIs "map" $child | ternary $child dict }}
  {{- end }}
  {{- if kindIs "invalid" (index $parent (last .path)) }}
    {{- $_ := set $parent (last .path) .default }}
  {{- end }}
{{- end }}
{{- end }}
