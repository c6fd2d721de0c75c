# The rows that podstall ships, in the form that docs/operators.md describes. Each has a sample in test/data/custom/rows.yaml.
x-operators:
  - &external-secrets {operator: external-secrets, group: external-secrets.io, deployments: "*external-secrets",
                       finalizers: [externalsecrets.external-secrets.io/, secretstore.externalsecrets.io/]}
  - &cert-manager {operator: cert-manager, group: cert-manager.io, deployments: ["*cert-manager", "*cert-manager-controller"],
                   finalizers: [finalizer.acme.cert-manager.io, acme.cert-manager.io/]}
  - &kueue {operator: kueue, group: kueue.x-k8s.io, deployments: "*kueue-controller-manager", finalizers: kueue.x-k8s.io/}
  - &strimzi {operator: strimzi, group: kafka.strimzi.io, deployments: "strimzi-cluster-operator*",
              finalizers: strimzi.io/auto-rebalancing}
  - &kuberay {operator: kuberay, group: ray.io, deployments: "*kuberay-operator", finalizers: ray.io/}
  - &knative {operator: knative, group: serving.knative.dev, deployments: knative-serving/controller,
              finalizers: routes.serving.knative.dev}
  - &tekton {operator: tekton, group: tekton.dev, deployments: tekton-pipelines-controller, runsOnce: true}
  - &flux {operator: flux, finalizers: finalizers.fluxcd.io}
  - &flux-source {<<: *flux, group: source.toolkit.fluxcd.io, deployments: source-controller}

# Kinds without a row that usually get no status, whatever their definitions say. `wait` expects none.
silent: ["*Monitor.monitoring.coreos.com", PrometheusRule.monitoring.coreos.com, Probe.monitoring.coreos.com,
         "*Config.monitoring.coreos.com", "*.istio.io", "*.cilium.io", "*.projectcalico.org", "*.linkerd.io",
         BackendConfig.cloud.google.com, FrontendConfig.networking.gke.io, "*TriggerAuthentication.keda.sh",
         "*.generators.external-secrets.io", "*Params.elbv2.k8s.aws", "*Policy.gateway.networking.k8s.io",
         EnvoyProxy.gateway.envoyproxy.io, "*ProviderConfig.*"]

rows:
  - <<: *external-secrets
    kind: ExternalSecret
    plural: externalsecrets
    shortNames: es
    makes: [{kind: Secret, name: ["{spec.target.name}", "{metadata.name}"]}]
    needs: [{kind: ["{spec.secretStoreRef.kind}", SecretStore], name: "{spec.secretStoreRef.name}"}]
  - {<<: *external-secrets, kind: SecretStore, plural: secretstores, shortNames: ss}
  - {<<: *external-secrets, kind: ClusterSecretStore, plural: clustersecretstores, shortNames: css, scope: Cluster}

  - <<: *cert-manager
    kind: Certificate
    plural: certificates
    shortNames: [cert, certs]
    signs:
      - {state: healthy, condition: Ready, is: "True"}
      - {state: failing, condition: Issuing, is: "False", reason: [Failed, Denied, InvalidRequest]}
      - {state: progressing, condition: Issuing, is: "True"}
    makes: [{kind: Secret, name: "{spec.secretName}"}]
    needs: [{group: "{spec.issuerRef.group}", kind: ["{spec.issuerRef.kind}", Issuer], name: "{spec.issuerRef.name}"}]
  - {<<: *cert-manager, kind: Issuer, plural: issuers}
  - {<<: *cert-manager, kind: ClusterIssuer, plural: clusterissuers, scope: Cluster}

  - operator: sealed-secrets
    group: bitnami.com
    kind: SealedSecret
    plural: sealedsecrets
    deployments: ["*sealed-secrets", "*sealed-secrets-controller"]
    answers: false  # Not with --update-status=false.
    signs: [{state: failing, condition: Synced, is: "False"}]
    makes: [{kind: Secret, name: "{metadata.name}"}]

  - operator: secrets-store-csi
    group: secrets-store.csi.x-k8s.io
    kind: SecretProviderClass
    plural: secretproviderclasses
    answers: false
    makes: [{kind: Secret, name: "{spec.secretObjects.secretName}"}]
    makesWhileMounted: true

  - operator: longhorn
    group: longhorn.io
    kind: Volume
    plural: volumes
    shortNames: lhv
    finalizers: longhorn.io
    csiDriver: driver.longhorn.io
    signs:
      - {state: failing, field: status.robustness, is: faulted}
      - {state: healthy, field: status.state, is: attached}  # It serves, even with too few replicas.
      - {state: failing, condition: Scheduled, is: "False"}
      - {state: healthy, field: status.state, is: detached}
      - {state: progressing, field: status.state}

  - <<: *kueue
    kind: Workload
    plural: workloads
    shortNames: [wl, kwl, kueueworkload, kueueworkloads]
    ticket: true
    answers: false  # One that is not at the head of its queue may have no status.
    signs:
      - {state: done, condition: Finished, is: "True"}
      - {state: paused, field: spec.active, is: "false"}
      - {state: healthy, condition: Admitted, is: "True"}
      - {state: neverAdmitted, condition: QuotaReserved, is: "False", message: "*unavailable in ClusterQueue*"}
      - {state: neverAdmitted, condition: QuotaReserved, is: "False", message: "*Queue * is inactive*", inherited: true}
      # Of several flavors, one that is only in use is enough.
      - {state: queued, condition: QuotaReserved, is: "False", message: ["*insufficient unused quota*", "*preempt*", "*to fit*"]}
      - {state: neverAdmitted, condition: QuotaReserved, is: "False", reason: [Inadmissible, Misconfigured, ExceedsMaxQuota, NoMatchingFlavor]}
      - state: neverAdmitted
        condition: QuotaReserved
        is: "False"
        message: ["*> maximum capacity*", "*untolerated taint*", "*doesn't match*", "*validation failed*", "*LimitRange*",
                  "*Queue * not found*"]
      - {state: queued, condition: QuotaReserved}
      - {state: queued, field: spec.queueName}
    needs: [{kind: LocalQueue, name: "{spec.queueName}"}]
  - <<: *kueue
    kind: LocalQueue
    plural: localqueues
    shortNames: [lq, queue]
    signs: &queue-signs
      - {state: paused, field: spec.stopPolicy, is: "Hold*"}
      - {state: failing, condition: Active, is: "False", reason: ClusterQueueIsInactive, inherited: true}
      - {state: failing, condition: Active, is: "False"}
    needs: [{kind: ClusterQueue, name: "{spec.clusterQueue}"}]
  - {<<: *kueue, kind: ClusterQueue, plural: clusterqueues, shortNames: cq, scope: Cluster, signs: *queue-signs}

  - operator: jobset
    group: jobset.x-k8s.io
    kind: JobSet
    plural: jobsets
    deployments: ["*jobset-controller-manager", "*jobset-controller"]
    runsOnce: true
    podLabel: jobset.sigs.k8s.io/jobset-name
    signs:
      - {state: failing, condition: Failed, is: "True"}
      - {state: done, condition: Completed, is: "True"}
      - {state: paused, field: spec.suspend, is: "true"}
      - {state: progressing, field: status.replicatedJobsStatus.active}

  - operator: cloudnative-pg
    group: postgresql.cnpg.io
    kind: Cluster
    plural: clusters
    deployments: [cnpg-controller-manager, "*cloudnative-pg"]
    podLabel: cnpg.io/cluster
    signs:
      - {state: paused, condition: cnpg.io/hibernation, is: "True"}
      - {state: paused, field: metadata.annotations.cnpg.io/reconciliationLoop, is: disabled}
      - {state: paused, field: status.phase, is: [Waiting for user action, Cluster upgrade delayed]}
      - {state: healthy, field: status.phase, is: Cluster in healthy state}
      - {state: failing, field: status.phase, is: ["*unrecoverable*", "*cannot*", "Unable to*", "*invalid*"]}
      - {state: progressing, field: status.phase}
    makes:
      - {kind: Secret, name: "{metadata.name}-app"}
      - {kind: Secret, name: "{metadata.name}-ca"}
      - {kind: Secret, name: "{metadata.name}-server"}
      - {kind: Secret, name: "{metadata.name}-replication"}

  - <<: *strimzi
    kind: Kafka
    plural: kafkas
    shortNames: k
    podLabel: strimzi.io/cluster
    makes:
      - {kind: Secret, name: "{metadata.name}-cluster-ca-cert"}
      - {kind: Secret, name: "{metadata.name}-clients-ca-cert"}
  - {<<: *strimzi, kind: KafkaConnect, plural: kafkaconnects, shortNames: kc}
  - <<: *strimzi
    kind: KafkaUser
    plural: kafkausers
    shortNames: ku
    deployments: "*-entity-operator"
    finalizers: strimzi.io/topic-operator
    makes: [{kind: Secret, name: ["{status.secret}", "{metadata.name}"]}]
    needs: [{kind: Kafka, name: "{metadata.labels.strimzi.io/cluster}"}]

  - <<: *kuberay
    kind: RayCluster
    plural: rayclusters
    podLabel: ray.io/cluster
    signs:
      - {state: paused, field: spec.suspend, is: "true"}
      - {state: failing, condition: ReplicaFailure, is: "True"}
      - {state: progressing, condition: HeadPodReady, is: "False"}  # The state stays ready once it has been.
      - {state: healthy, field: status.state, is: ready}
  - <<: *kuberay
    kind: RayJob
    plural: rayjobs
    runsOnce: true
    signs:
      - {state: failing, field: status.jobDeploymentStatus, is: [Failed, ValidationFailed]}
      - {state: progressing, field: status.jobDeploymentStatus, is: [Initializing, Running, Retrying]}
      - {state: failing, field: status.jobStatus, is: FAILED}
      - {state: done, field: status.jobDeploymentStatus, is: Complete}
  - {<<: *kuberay, kind: RayService, plural: rayservices}

  - operator: spark
    group: sparkoperator.k8s.io
    kind: SparkApplication
    plural: sparkapplications
    shortNames: sparkapp
    deployments: ["*spark-operator", "*spark-operator-controller"]
    runsOnce: true
    podLabel: sparkoperator.k8s.io/app-name
    signs:
      - {state: failing, field: status.applicationState.state, is: [FAILED, FAILING, SUBMISSION_FAILED]}
      - {state: done, field: status.applicationState.state, is: COMPLETED}
      - {state: paused, field: status.applicationState.state, is: "SUSPEND*"}
      - {state: progressing, field: status.applicationState.state}

  - <<: *knative
    kind: Service
    plural: services
    shortNames: [ksvc, kservice]
    podLabel: serving.knative.dev/service
    signs: &knative-signs [{state: failing, condition: Ready, is: "False"}]  # Progress is Unknown.
  - {<<: *knative, kind: Configuration, plural: configurations, shortNames: [config, cfg],
     podLabel: serving.knative.dev/configuration, signs: *knative-signs}
  - {<<: *knative, kind: Revision, plural: revisions, shortNames: rev, podLabel: serving.knative.dev/revision, signs: *knative-signs}

  - operator: kserve
    group: serving.kserve.io
    kind: InferenceService
    plural: inferenceservices
    shortNames: isvc
    deployments: kserve-controller-manager
    finalizers: inferenceservice.finalizers
    podLabel: serving.kserve.io/inferenceservice
    signs:
      - {state: paused, condition: Stopped, is: "True"}
      - state: failing
        field: status.modelStatus.transitionStatus
        is: [BlockedByFailedLoad, InvalidSpec]
        messageField: status.modelStatus.lastFailureInfo.message

  - <<: *tekton
    kind: PipelineRun
    plural: pipelineruns
    shortNames: [pr, prs]
    podLabel: tekton.dev/pipelineRun
    signs: &tekton-signs
      - {state: paused, condition: Succeeded, is: Unknown, reason: "*RunPending"}
      - {state: done, condition: Succeeded, is: "False", reason: "*Cancelled"}
      - {state: failing, condition: Succeeded, is: "False"}
      - {state: progressing, condition: Succeeded, is: Unknown}
  - {<<: *tekton, kind: TaskRun, plural: taskruns, shortNames: [tr, trs], podLabel: tekton.dev/taskRun, signs: *tekton-signs}

  - operator: argo-workflows
    group: argoproj.io
    kind: Workflow
    plural: workflows
    shortNames: wf
    deployments: "*workflow-controller"
    finalizers: workflows.argoproj.io/
    runsOnce: true
    podLabel: workflows.argoproj.io/workflow
    signs:
      - {state: failing, field: status.phase, is: [Failed, Error], messageField: status.message}
      - {state: done, field: status.phase, is: Succeeded}
      - {state: paused, field: spec.suspend, is: "true"}
      - {state: failing, field: status.nodes.*.message, is: "*is forbidden: exceeded quota*"}  # It tries for ever.
      - {state: queued, field: status.phase, is: Pending, message: ["*lock*", "*postponed*"], messageField: status.message}
      - {state: progressing, field: status.phase, messageField: status.message}

  - operator: argo-rollouts
    group: argoproj.io
    kind: Rollout
    plural: rollouts
    shortNames: ro
    deployments: "*argo-rollouts"
    workload: true
    resumesAfter: ["spec.strategy.canary.steps.{status.currentStepIndex}.pause.duration", spec.strategy.blueGreen.autoPromotionSeconds]
    signs:
      - {state: failing, condition: InvalidSpec, is: "True"}
      - {state: failing, field: status.phase, is: Degraded, messageField: status.message}
      - {state: paused, field: status.phase, is: Paused, messageField: status.message}
      - {state: healthy, field: status.phase, is: Healthy}
      - {state: failing, condition: ReplicaFailure, is: "True"}
      - {state: progressing, field: status.phase, messageField: status.message}

  - operator: argo-cd
    group: argoproj.io
    kind: Application
    plural: applications
    shortNames: [app, apps]
    finalizers: [resources-finalizer.argocd.argoproj.io, pre-delete-finalizer.argocd.argoproj.io,
                 post-delete-finalizer.argocd.argoproj.io]
    signs:
      - {state: failing, condition: "*Error"}
      - {state: progressing, field: status.operationState.phase, is: Running}
      - {state: failing, field: status.health.status, is: Degraded}
      - {state: paused, field: status.health.status, is: Suspended}
      - {state: progressing, field: status.health.status, is: Progressing}
      - {state: healthy, field: status.sync.status, is: Synced}  # A sync that failed before then is past.
      - {state: failing, field: status.operationState.phase, is: [Failed, Error]}
      - {state: healthy, field: status.health.status, is: Healthy}
      - {state: progressing, field: status.health.status}

  - <<: *flux
    group: kustomize.toolkit.fluxcd.io
    kind: Kustomization
    plural: kustomizations
    shortNames: ks
    deployments: kustomize-controller
    needs:
      - {group: source.toolkit.fluxcd.io, kind: "{spec.sourceRef.kind}", namespace: "{spec.sourceRef.namespace}",
         name: "{spec.sourceRef.name}"}
  - <<: *flux
    group: helm.toolkit.fluxcd.io
    kind: HelmRelease
    plural: helmreleases
    shortNames: hr
    deployments: helm-controller
    needs:
      - group: source.toolkit.fluxcd.io
        kind: ["{spec.chartRef.kind}", "{spec.chart.spec.sourceRef.kind}"]
        namespace: ["{spec.chartRef.namespace}", "{spec.chart.spec.sourceRef.namespace}"]
        name: ["{spec.chartRef.name}", "{spec.chart.spec.sourceRef.name}"]
  - {<<: *flux-source, kind: GitRepository, plural: gitrepositories, shortNames: gitrepo}
  - {<<: *flux-source, kind: OCIRepository, plural: ocirepositories, shortNames: ocirepo}
  - {<<: *flux-source, kind: HelmRepository, plural: helmrepositories, shortNames: helmrepo, answers: false}  # One of type oci has no status.
