{{/* Takes (list ROOT NAME). */}}
{{- define "podstall.webhook.metadata" -}}
name: {{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "podstall.labels" (first .) | nindent 2 }}
  app.kubernetes.io/component: webhook
{{- end }}

{{/* The two sources of certificates use different Secrets, so that neither takes over the other's. */}}
{{- define "podstall.webhook.secretName" -}}
{{- $own := printf "%s-webhook-%s" (include "podstall.fullname" .) (.Values.webhook.certManager.enabled | ternary "issued" "tls") }}
{{- .Values.webhook.existingSecret | default $own }}
{{- end }}

{{/* The CA of webhook.existingSecret, in base64. Empty if it is neither given nor to be looked up. */}}
{{- define "podstall.webhook.existingCa" -}}
{{- with .Values.webhook.caBundle }}
  {{- contains "-----BEGIN" . | ternary (b64enc .) . }}
{{- else }}
  {{- get ((lookup "v1" "Secret" .Release.Namespace .Values.webhook.existingSecret).data | default dict) "ca.crt" }}
{{- end }}
{{- end }}

{{- define "podstall.webhook.recordName" -}}
{{ include "podstall.fullname" . }}-healing
{{- end }}

{{- define "podstall.webhook.evicts" -}}
{{- if and .Values.webhook.enabled (.Values.config.initRequests | default dict).replaceStuckPods (include "podstall.mayChangePods" .) }}true{{ end }}
{{- end }}
