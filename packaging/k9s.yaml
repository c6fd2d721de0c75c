# A k9s plugin: Shift-Y says why the selected object is stuck. Copy this file to ~/.config/k9s/plugins/podstall.yaml.
plugins:
  podstall:
    shortCut: Shift-Y
    description: Why stalled
    scopes: [pods, deployments, statefulsets, daemonsets, replicasets, jobs, cronjobs, services, persistentvolumeclaims, nodes]
    background: false
    # k9s pastes its values into each argument. So they follow the script, and no shell reads them as code.
    command: env
    args:
      - KUBECONFIG=$KUBECONFIG # It may be a list, which the flag does not take.
      - sh
      - -c
      - kubectl podstall explain "$@" 2>&1 | less -+F
      - sh
      - --context=$CONTEXT
      - --namespace=$NAMESPACE
      - $RESOURCE_NAME.$RESOURCE_GROUP/$NAME
