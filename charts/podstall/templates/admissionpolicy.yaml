{{- include "podstall.fillValues" . -}}
{{- if include "podstall.hasAdmissionPolicy" . }}
{{- /* RBAC can grant "patch pods" only whole, and that includes changing a container's image. */}}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "podstall.globalName" . }}
  labels:
    {{- include "podstall.labels" . | nindent 4 }}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        operations: [UPDATE]
        resources: [pods]
  matchConditions:
    - name: by-podstall
      expression: request.userInfo.username == "system:serviceaccount:{{ .Release.Namespace }}:{{ include "podstall.serviceAccountName" . }}"
  variables:
    - name: before
      expression: oldObject.metadata.?annotations.orValue({})
    - name: after
      expression: object.metadata.?annotations.orValue({})
  validations:
    - expression: object.spec == oldObject.spec
      message: podstall may not change a Pod's spec
      reason: Forbidden
    {{- range list "labels" "finalizers" "ownerReferences" "generateName" }}
    - expression: object.metadata.?{{ . }} == oldObject.metadata.?{{ . }}
      message: podstall may not change a Pod's {{ . }}
      reason: Forbidden
    {{- end }}
    - expression: >-
        variables.after.all(key, key.startsWith("podstall.io/") || key in variables.before) &&
        variables.before.all(key, key.startsWith("podstall.io/") ||
        (key in variables.after && variables.after[key] == variables.before[key]))
      message: podstall may not change a Pod's annotations outside podstall.io/
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "podstall.globalName" . }}
  labels:
    {{- include "podstall.labels" . | nindent 4 }}
spec:
  policyName: {{ include "podstall.globalName" . }}
  validationActions: [Deny]
{{- end }}
