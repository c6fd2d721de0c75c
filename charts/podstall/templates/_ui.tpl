{{- define "podstall.ui.hasService" -}}
{{- if and .Values.ui.enabled .Values.ui.service.enabled }}true{{ end }}
{{- end }}

{{- define "podstall.ui.hasToken" -}}
{{- if and .Values.ui.enabled (ne .Values.ui.auth "none") }}true{{ end }}
{{- end }}

{{- define "podstall.ui.secretName" -}}
{{ .Values.ui.tokenSecret | default (print (include "podstall.fullname" .) "-ui-token") }}
{{- end }}

{{/* The key `ui` of podstall's configuration, as YAML. Fails on values that would leave the page open by accident. */}}
{{- define "podstall.ui.config" -}}
{{- $ui := .Values.ui }}
{{- if eq (int $ui.port) (int .Values.metrics.port) (.Values.webhook.enabled | ternary (int .Values.webhook.port) 0) }}
  {{- fail "ui.port must differ from metrics.port and webhook.port" }}
{{- end }}
{{- if and (eq $ui.auth "token") (not $ui.tokenSecret) }}
  {{- fail "ui.auth is token: name its Secret in ui.tokenSecret" }}
{{- end }}
{{- if and (eq $ui.auth "none") $ui.tokenSecret }}
  {{- fail "ui.auth is none, so ui.tokenSecret would not count: remove one of them" }}
{{- end }}
{{- if $ui.service.enabled }}
  {{- if and (ne $ui.auth "none") (not $ui.tokenSecret) }}
    {{- fail "ui.service.enabled lets any Pod reach the page: set ui.tokenSecret, or ui.auth: none if your own proxy checks who asks" }}
  {{- end }}
  {{- if not $ui.allowedHosts }}
    {{- fail "ui.service.enabled is true: list the host names by which the page is opened in ui.allowedHosts" }}
  {{- end }}
  {{- if and (eq $ui.auth "none") .Values.networkPolicy.enabled (not .Values.networkPolicy.uiFrom) }}
    {{- fail "ui.auth is none: name your proxy in networkPolicy.uiFrom" }}
  {{- end }}
{{- end -}}
enabled: true
listen: "{{ if not $ui.service.enabled }}127.0.0.1{{ end }}:{{ $ui.port }}"
auth: {{ quote $ui.auth }}
allowedHosts: {{ toJson $ui.allowedHosts }}
{{- if include "podstall.ui.hasToken" . }}
tokenFile: /etc/podstall-ui/token
{{- end }}
{{- end }}
