{{- if .Values.rbac.create }}
{{- $name := include "podstall.globalName" . }}
{{- $watched := include "podstall.rules.watched" . }}
{{- $cluster := include "podstall.rules.cluster" . }}

{{- range .Values.config.namespaces.watch }}
  {{- include "podstall.grant" (dict "root" $ "name" $name "namespace" . "rules" $watched) }}
{{- else }}
  {{- $cluster = print $watched $cluster }}
{{- end }}

{{- if trim $cluster }}
  {{- include "podstall.grant" (dict "root" . "name" $name "rules" $cluster) }}
{{- end }}

{{- $own := print (include "podstall.fullname" .) "-state" }}
{{- include "podstall.grant" (dict "root" . "name" $own "namespace" .Release.Namespace "rules" (include "podstall.rules.own" .)) }}
{{- end }}
