{{- if and (include "podstall.ui.hasToken" .) (not .Values.ui.tokenSecret) }}
{{- /* A port-forward opens the page to every user of its machine. One token serves all replicas, and outlasts them. */}}
{{- $name := include "podstall.ui.secretName" . }}
{{- $kept := get ((lookup "v1" "Secret" .Release.Namespace $name).data | default dict) "token" }}
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podstall.labels" . | nindent 4 }}
data:
  token: {{ $kept | default (randAlphaNum 32 | b64enc) }}
{{- end }}
