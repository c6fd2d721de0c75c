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
    {{- range $field := list "labels" "annotations" }}
    {{- $tolerated := get $.Values.admissionPolicy (print "tolerated" (title $field)) | default list }}
    - name: {{ $field }}Before
      expression: oldObject.metadata.?{{ $field }}.orValue({})
    - name: {{ $field }}After
      expression: object.metadata.?{{ $field }}.orValue({})
    - name: {{ $field }}Denied
      expression: >-
        (variables.{{ $field }}After.filter(key, !(key in variables.{{ $field }}Before)) +
        variables.{{ $field }}Before.filter(key, !(key in variables.{{ $field }}After) ||
        variables.{{ $field }}After[key] != variables.{{ $field }}Before[key]))
        {{- if eq $field "annotations" }}
        .filter(key, !key.startsWith("podstall.io/"))
        {{- end }}
        {{- with $tolerated }}
        .filter(key, !(key in {{ toJson . }}))
        {{- end }}
    {{- end }}
  validations:
    - expression: object.spec == oldObject.spec
      message: podstall may not change a Pod's spec
      reason: Forbidden
    {{- range list "finalizers" "ownerReferences" "generateName" }}
    - expression: object.metadata.?{{ . }} == oldObject.metadata.?{{ . }}
      message: podstall may not change a Pod's {{ . }}
      reason: Forbidden
    {{- end }}
    {{- /* podstall logs the message. It asks for no such change, so another mutator has added it. */}}
    {{- range $field, $which := dict "labels" "labels" "annotations" "annotations outside podstall.io/" }}
    - expression: size(variables.{{ $field }}Denied) == 0
      message: podstall may not change a Pod's {{ $which }}
      messageExpression: >-
        "podstall may not change a Pod's {{ $which }}; if another mutator sets " +
        variables.{{ $field }}Denied[0] +
        ", add that key to the chart value admissionPolicy.tolerated{{ title $field }}"
      reason: Forbidden
    {{- end }}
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
