# Generated from charts/podstall by hack/generate. Do not edit.
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: podstall
  labels:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
    app.kubernetes.io/version: "0.3.0"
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
      expression: request.userInfo.username == "system:serviceaccount:podstall:podstall"
  variables:
    - name: labelsBefore
      expression: oldObject.metadata.?labels.orValue({})
    - name: labelsAfter
      expression: object.metadata.?labels.orValue({})
    - name: labelsDenied
      expression: >-
        (variables.labelsAfter.filter(key, !(key in variables.labelsBefore)) +
        variables.labelsBefore.filter(key, !(key in variables.labelsAfter) ||
        variables.labelsAfter[key] != variables.labelsBefore[key]))
    - name: annotationsBefore
      expression: oldObject.metadata.?annotations.orValue({})
    - name: annotationsAfter
      expression: object.metadata.?annotations.orValue({})
    - name: annotationsDenied
      expression: >-
        (variables.annotationsAfter.filter(key, !(key in variables.annotationsBefore)) +
        variables.annotationsBefore.filter(key, !(key in variables.annotationsAfter) ||
        variables.annotationsAfter[key] != variables.annotationsBefore[key]))
        .filter(key, !key.startsWith("podstall.io/"))
  validations:
    - expression: object.spec == oldObject.spec
      message: podstall may not change a Pod's spec
      reason: Forbidden
    - expression: object.metadata.?finalizers == oldObject.metadata.?finalizers
      message: podstall may not change a Pod's finalizers
      reason: Forbidden
    - expression: object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences
      message: podstall may not change a Pod's ownerReferences
      reason: Forbidden
    - expression: object.metadata.?generateName == oldObject.metadata.?generateName
      message: podstall may not change a Pod's generateName
      reason: Forbidden
    - expression: size(variables.annotationsDenied) == 0
      message: podstall may not change a Pod's annotations outside podstall.io/
      messageExpression: >-
        "podstall may not change a Pod's annotations outside podstall.io/; if another mutator sets " +
        variables.annotationsDenied[0] +
        ", add that key to the chart value admissionPolicy.toleratedAnnotations"
      reason: Forbidden
    - expression: size(variables.labelsDenied) == 0
      message: podstall may not change a Pod's labels
      messageExpression: >-
        "podstall may not change a Pod's labels; if another mutator sets " +
        variables.labelsDenied[0] +
        ", add that key to the chart value admissionPolicy.toleratedLabels"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: podstall
  labels:
    app.kubernetes.io/name: "podstall"
    app.kubernetes.io/instance: "podstall"
    app.kubernetes.io/version: "0.3.0"
spec:
  policyName: podstall
  validationActions: [Deny]
