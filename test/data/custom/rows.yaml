# A sample for each shipped row, with `kind` as KIND.GROUP. The answers are model-labelled: state | sign | reason | quote.
- kind: ExternalSecret.external-secrets.io
  spec: {secretStoreRef: {kind: ClusterSecretStore, name: vault}, target: {name: login}}
  status:
    conditions:
      - {type: Ready, status: "False", reason: SecretSyncedError, message: "could not get secret data from provider"}
  expect: "failing | Ready=False | SecretSyncedError | could not get secret data from provider"
  makes: Secret/shop/login
  needs: ClusterSecretStore//vault
- kind: ExternalSecret.external-secrets.io
  spec: {secretStoreRef: {name: vault}}
  expect: "unanswered"
  makes: Secret/shop/it
  needs: SecretStore/shop/vault
- kind: SecretStore.external-secrets.io
  status:
    conditions:
      - {type: Ready, status: "False", reason: InvalidProviderConfig, message: "unable to create client"}
  expect: "failing | Ready=False | InvalidProviderConfig | unable to create client"
- kind: ClusterSecretStore.external-secrets.io
  status:
    conditions:
      - {type: Ready, status: "True", reason: Valid}
  expect: "healthy | Ready=True | Valid"
- kind: Certificate.cert-manager.io
  spec: {secretName: tls, issuerRef: {name: ca}}
  status:
    conditions:
      - {type: Ready, status: "False", reason: DoesNotExist}
      - {type: Issuing, status: "True", reason: DoesNotExist}
  expect: "progressing | Issuing=True | DoesNotExist"
  makes: Secret/shop/tls
  needs: Issuer/shop/ca
- kind: Certificate.cert-manager.io
  spec: {secretName: Not A Name, issuerRef: {name: ca, kind: Issuer, group: pki.example.com}}
  status:
    conditions:
      - {type: Issuing, status: "False", reason: Failed, message: "the order is invalid"}
  expect: "failing | Issuing=False | Failed | the order is invalid"
- kind: Issuer.cert-manager.io
  status:
    conditions:
      - {type: Ready, status: "False", reason: ErrGetKeyPair}
  expect: "failing | Ready=False | ErrGetKeyPair"
- kind: ClusterIssuer.cert-manager.io
  status:
    conditions:
      - {type: Ready, status: "False", reason: ErrRegisterACMEAccount}
  expect: "failing | Ready=False | ErrRegisterACMEAccount"
- kind: SealedSecret.bitnami.com
  status:
    conditions:
      - {type: Synced, status: "False", message: "no key could decrypt secret (password)"}
  expect: "failing | Synced=False | no key could decrypt secret (password)"
  makes: Secret/shop/it
- {kind: SealedSecret.bitnami.com, expect: no opinion, makes: Secret/shop/it}
- kind: SecretProviderClass.secrets-store.csi.x-k8s.io
  spec: {secretObjects: [{secretName: a}, {secretName: b}]}
  expect: "no opinion"
  makes: Secret/shop/a Secret/shop/b
- kind: Volume.longhorn.io
  status: {state: detached, conditions: [{type: Scheduled, status: "False", reason: ReplicaSchedulingFailure}]}
  expect: "failing | Scheduled=False | ReplicaSchedulingFailure"
- kind: Volume.longhorn.io
  status: {state: attached, robustness: degraded, conditions: [{type: Scheduled, status: "False", reason: ReplicaSchedulingFailure}]}
  expect: "healthy | state attached"
- kind: Volume.longhorn.io
  status: {state: detached, conditions: [{type: scheduled, status: "False"}]}
  expect: "failing | scheduled=False"
- kind: Workload.kueue.x-k8s.io
  spec: {queueName: team}
  status:
    conditions:
      - {type: QuotaReserved, status: "False", reason: Pending, message: "resource cpu unavailable in ClusterQueue"}
  expect: "never admitted | QuotaReserved=False | Pending | resource cpu unavailable in ClusterQueue"
  needs: LocalQueue/shop/team
- kind: Workload.kueue.x-k8s.io
  spec: {queueName: team}
  status:
    conditions:
      - {type: QuotaReserved, status: "False", reason: Pending, message: "insufficient quota for cpu in flavor a, request > maximum capacity (9 > 8)"}
  expect: "never admitted | QuotaReserved=False | Pending | insufficient quota for cpu in flavor a, request > maximum capacity (9 > 8)"
  needs: LocalQueue/shop/team
- kind: Workload.kueue.x-k8s.io
  spec: {queueName: team}
  status:
    conditions:
      - {type: QuotaReserved, status: "False", reason: Inadmissible, message: "LocalQueue team doesn't exist"}
  expect: "never admitted | QuotaReserved=False | Inadmissible | LocalQueue team doesn't exist"
  needs: LocalQueue/shop/team
- kind: Workload.kueue.x-k8s.io
  spec: {queueName: team}
  status:
    conditions:
      - {type: QuotaReserved, status: "False", reason: Pending, message: "untolerated taint in flavor a, insufficient unused quota for cpu in flavor b"}
  expect: "queued | QuotaReserved=False | Pending | untolerated taint in flavor a, insufficient unused quota for cpu in flavor b"
  needs: LocalQueue/shop/team
- kind: Workload.kueue.x-k8s.io
  spec: {queueName: team}
  status:
    conditions:
      - {type: QuotaReserved, status: "False", reason: Pending, message: "untolerated taint in flavor a, topology t allows to fit only 2 out of 4"}
  expect: "queued | QuotaReserved=False | Pending | untolerated taint in flavor a, topology t allows to fit only 2 out of 4"
  needs: LocalQueue/shop/team
- kind: Workload.kueue.x-k8s.io
  spec: {queueName: team}
  expect: "queued | queueName team"
  needs: LocalQueue/shop/team
- kind: Workload.kueue.x-k8s.io
  spec: {queueName: team}
  status:
    conditions:
      - {type: Admitted, status: "True", reason: Admitted}
  expect: "healthy | Admitted=True | Admitted"
  needs: LocalQueue/shop/team
- kind: LocalQueue.kueue.x-k8s.io
  spec: {clusterQueue: all}
  status:
    conditions:
      - {type: Active, status: "False", reason: ClusterQueueDoesNotExist}
  expect: "failing | Active=False | ClusterQueueDoesNotExist"
  needs: ClusterQueue//all
- kind: ClusterQueue.kueue.x-k8s.io
  status:
    conditions:
      - {type: Active, status: "False", reason: FlavorNotFound}
  expect: "failing | Active=False | FlavorNotFound"
- kind: ClusterQueue.kueue.x-k8s.io
  spec: {stopPolicy: Hold}
  status:
    conditions:
      - {type: Active, status: "False", reason: Stopped}
  expect: "paused | stopPolicy Hold"
- kind: JobSet.jobset.x-k8s.io
  status:
    conditions:
      - {type: Failed, status: "True", reason: FailedJobs}
  expect: "failing | Failed=True | FailedJobs"
- kind: JobSet.jobset.x-k8s.io
  spec: {suspend: true}
  expect: "paused | suspend true"
- kind: Cluster.postgresql.cnpg.io
  status: {phase: Unable to create required cluster objects, phaseReason: over quota}
  expect: "failing | Unable to create required cluster objects: over quota"
  makes: Secret/shop/it-app Secret/shop/it-ca Secret/shop/it-server Secret/shop/it-replication
- kind: Cluster.postgresql.cnpg.io
  status: {phase: Failing over}
  expect: "progressing | Failing over"
  makes: Secret/shop/it-app Secret/shop/it-ca Secret/shop/it-server Secret/shop/it-replication
- kind: Kafka.kafka.strimzi.io
  status:
    conditions:
      - {type: NotReady, status: "True", reason: InvalidResourceException, message: "no node pool"}
  expect: "failing | NotReady=True | InvalidResourceException | no node pool"
  makes: Secret/shop/it-cluster-ca-cert Secret/shop/it-clients-ca-cert
- kind: KafkaConnect.kafka.strimzi.io
  status:
    conditions:
      - {type: NotReady, status: "True", reason: Creating}
  expect: "progressing | NotReady=True | Creating"
- kind: KafkaUser.kafka.strimzi.io
  metadata: {labels: {strimzi.io/cluster: bus}}
  expect: "unanswered"
  makes: Secret/shop/it
  needs: Kafka/shop/bus
- kind: RayCluster.ray.io
  status:
    conditions:
      - {type: ReplicaFailure, status: "True", reason: FailedCreateHeadPod, message: "exceeded quota"}
  expect: "failing | ReplicaFailure=True | FailedCreateHeadPod | exceeded quota"
- kind: RayCluster.ray.io
  status:
    state: ready
    conditions:
      - {type: HeadPodReady, status: "False", reason: HeadPodNotFound, message: Head Pod not found}
  expect: "progressing | HeadPodReady=False | HeadPodNotFound | Head Pod not found"
- kind: RayCluster.ray.io
  spec: {suspend: true}
  status: {conditions: [{type: HeadPodReady, status: "False", reason: HeadPodNotFound}]}
  expect: "paused | suspend true"
- kind: RayJob.ray.io
  status: {jobDeploymentStatus: ValidationFailed, message: no entrypoint}
  expect: "failing | jobDeploymentStatus ValidationFailed | no entrypoint"
- kind: RayService.ray.io
  status:
    conditions:
      - {type: Ready, status: "False", reason: Initializing}
  expect: "progressing | Ready=False | Initializing"
- kind: SparkApplication.sparkoperator.k8s.io
  status: {applicationState: {state: SUBMISSION_FAILED, errorMessage: no service account}}
  expect: "failing | state SUBMISSION_FAILED | no service account"
- kind: Service.serving.knative.dev
  status:
    conditions:
      - {type: Ready, status: "False", reason: RevisionMissing}
  expect: "failing | Ready=False | RevisionMissing"
- kind: Configuration.serving.knative.dev
  status: {conditions: [{type: Ready, status: "False", reason: RevisionFailed}]}
  expect: "failing | Ready=False | RevisionFailed"
- kind: Revision.serving.knative.dev
  status:
    conditions:
      - {type: Active, status: "False", reason: NoTraffic}
      - {type: Ready, status: "True"}
  expect: "healthy | Ready=True"
- kind: InferenceService.serving.kserve.io
  status: {modelStatus: {transitionStatus: InvalidSpec, lastFailureInfo: {message: no runtime fits}}}
  expect: "failing | transitionStatus InvalidSpec | no runtime fits"
- kind: PipelineRun.tekton.dev
  status:
    conditions:
      - {type: Succeeded, status: "False", reason: CouldntGetPipeline}
  expect: "failing | Succeeded=False | CouldntGetPipeline"
- kind: PipelineRun.tekton.dev
  status:
    conditions:
      - {type: Succeeded, status: "False", reason: Cancelled}
  expect: "done | Succeeded=False | Cancelled"
- kind: TaskRun.tekton.dev
  status:
    conditions:
      - {type: Succeeded, status: "Unknown", reason: ExceededNodeResources}
  expect: "progressing | Succeeded=Unknown | ExceededNodeResources"
- kind: Workflow.argoproj.io
  status: {phase: Error, message: no such template}
  expect: "failing | phase Error | no such template"
- kind: Workflow.argoproj.io
  status: {phase: Running, nodes: {a: {message: PodInitializing}, b: {message: "pod b is forbidden: exceeded quota: cpu"}}}
  expect: "failing | pod b is forbidden: exceeded quota: cpu"
- kind: Workflow.argoproj.io
  status: {phase: Running, nodes: {a: {message: PodInitializing}}}
  expect: "progressing | phase Running"
- kind: Workflow.argoproj.io
  status: {phase: Pending, message: Waiting for shop/Mutex/db lock}
  expect: "queued | phase Pending | Waiting for shop/Mutex/db lock"
- kind: Rollout.argoproj.io
  status: {phase: Paused, message: CanaryPauseStep}
  expect: "paused | phase Paused | CanaryPauseStep"
- kind: Rollout.argoproj.io
  metadata: {generation: 2}
  status: {phase: Healthy, observedGeneration: "1"}
  expect: "unanswered | observedGeneration"
- kind: Application.argoproj.io
  status:
    conditions:
      - {type: ComparisonError, message: "no such path"}
  expect: "failing | ComparisonError | no such path"
- kind: Application.argoproj.io
  status: {health: {status: Healthy}, sync: {status: OutOfSync}, operationState: {phase: Failed, message: a hook failed}}
  expect: "failing | phase Failed | a hook failed"
- kind: Application.argoproj.io
  status: {health: {status: Healthy}, sync: {status: Synced}, operationState: {phase: Failed}}
  expect: "healthy | status Synced"
- kind: Kustomization.kustomize.toolkit.fluxcd.io
  spec: {sourceRef: {kind: GitRepository, name: fleet, namespace: flux-system}}
  status:
    conditions:
      - {type: Reconciling, status: "True", reason: ProgressingWithRetry}
      - {type: Ready, status: "False", reason: ArtifactFailed}
  expect: "failing | Ready=False | ArtifactFailed"
  needs: GitRepository/flux-system/fleet
- kind: HelmRelease.helm.toolkit.fluxcd.io
  spec: {chart: {spec: {sourceRef: {kind: HelmRepository, name: charts}}}}
  status:
    conditions:
      - {type: Ready, status: "False", reason: DependencyNotReady}
  expect: "progressing | Ready=False | DependencyNotReady"
  needs: HelmRepository/shop/charts
- kind: GitRepository.source.toolkit.fluxcd.io
  status:
    conditions:
      - {type: FetchFailed, status: "True", reason: GitOperationFailed}
  expect: "failing | FetchFailed=True | GitOperationFailed"
- kind: OCIRepository.source.toolkit.fluxcd.io
  status:
    conditions:
      - {type: Ready, status: "True", reason: Succeeded}
  expect: "healthy | Ready=True | Succeeded"
- kind: HelmRepository.source.toolkit.fluxcd.io
  spec: {type: oci}
  expect: "no opinion"
