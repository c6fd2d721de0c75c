{{- if and (include "podstall.webhook.evicts" .) (include "podstall.wantsPolicies" .) }}
{{- $name := print (include "podstall.globalName" .) "-evictions" }}
{{- /* A policy sees the Eviction but not its Pod, so this is as narrow as it can be made. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ $name }}
  labels:
    {{- include "podstall.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [CREATE]
        resources: [pods/eviction]
  matchConditions:
    - name: by-podstall
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:{{ include "podstall.serviceAccountName" . }}"
  validations:
    - expression: '!(request.namespace in {{ list "kube-system" .Release.Namespace | toJson }})'
      message: podstall may not evict Pods of kube-system or of its own namespace
      reason: Forbidden
    - expression: object.?deleteOptions.?preconditions.?uid.hasValue() && !has(object.deleteOptions.gracePeriodSeconds)
      message: podstall may evict a Pod only by its UID, and with its own grace period
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ $name }}
  labels:
    {{- include "podstall.labels" . | nindent 4 }}
spec:
  policyName: {{ $name }}
  validationActions: [Deny]
{{- end }}
