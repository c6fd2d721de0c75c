{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "podstall.metadata" . | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "podstall.selectorLabels" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    - ports:
        - {port: {{ .Values.metrics.port }}, protocol: TCP}
      {{- with .Values.networkPolicy.metricsFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- if .Values.webhook.enabled }}
    {{- /* From anywhere: the API server's calls often arrive through a tunnel, from some Pod or node. */}}
    - ports:
        - {port: {{ .Values.webhook.port }}, protocol: TCP}
    {{- end }}
    {{- if include "podstall.ui.hasService" . }}
    - ports:
        - {port: {{ .Values.ui.port }}, protocol: TCP}
      {{- with .Values.networkPolicy.uiFrom }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  egress:
    {{- /* No DNS: the kubelet hands over the API server's address as an IP. */}}
    - ports:
        {{- range .Values.networkPolicy.apiServerPorts }}
        - {port: {{ . }}, protocol: TCP}
        {{- end }}
      {{- with .Values.networkPolicy.apiServerTo }}
      to:
        {{- toYaml . | nindent 8 }}
      {{- end }}
{{- end }}
