apiVersion: v1
kind: Service
metadata:
  {{- include "podstall.metadata" . | nindent 2 }}
    app.kubernetes.io/component: metrics
spec:
  {{- /* Headless, because each replica has its own figures and must be scraped by itself. */}}
  clusterIP: None
  selector:
    {{- include "podstall.selectorLabels" . | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.metrics.port }}, targetPort: http}
