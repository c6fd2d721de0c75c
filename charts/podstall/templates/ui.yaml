{{- if include "podstall.ui.hasService" . }}
apiVersion: v1
kind: Service
metadata:
  name: {{ include "podstall.fullname" . }}-ui
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podstall.labels" . | nindent 4 }}
    app.kubernetes.io/component: ui
spec:
  {{- /* Each replica has its own record of the past, so a reader should stay with one. */}}
  sessionAffinity: ClientIP
  selector:
    {{- include "podstall.selectorLabels" . | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: ui}
{{- end }}
