{{- if include "podstall.hasOperator" . }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "podstall.fullname" . }}
  namespace: {{ .Release.Namespace | quote }}
  labels:
    {{- include "podstall.operatorLabels" (list . "serviceMonitorSelector") | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "podstall.selectorLabels" . | nindent 6 }}
      app.kubernetes.io/component: metrics
  endpoints:
    - port: http
      interval: {{ .Values.prometheusOperator.scrapeInterval }}
      {{- /*
      namespace, pod and container name what is stalled, not what was scraped. OpenShift does not
      allow that, so there the rules and dashboards read exported_namespace and exported_pod.
      */}}
      honorLabels: {{ not .Values.openshift }}
      {{- /* Else a stall that has no container would be blamed on one called podstall. */}}
      relabelings:
        - {action: labeldrop, regex: container}
{{- end }}
