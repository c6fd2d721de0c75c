# podstall, with the right to annotate Pods and the policy that lets it change nothing else on them.
# Kubernetes 1.29 does not serve that policy: apply base/ there, which has neither.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - base
  - policy.yaml
patches:
  - path: config.yaml
  - target: {kind: ClusterRole, name: podstall}
    patch: |
      - {op: add, path: /rules/-, value: {apiGroups: [""], resources: [pods], verbs: [patch]}}
