apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "podstall.metadata" . | nindent 2 }}
data:
  config.yaml: |
    {{- include "podstall.config" . | nindent 4 }}
