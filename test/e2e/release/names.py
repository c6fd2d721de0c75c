"""The names that users have in their configurations, queries and scripts."""
STAGES = """
    NotCreated Pending Preparing Init InitError PodInitializing Crashing NotReady Terminating Finishing
    Evicted""".split()
HOLDERS = """
    admission gate scheduler storage node network runtime registry config init-container app-container probe
    finalizer unknown""".split()
CAUSES = """
    QuotaExceeded PodSecurityDenied WebhookFailed PodCreationRefused SchedulingGated ReadinessGateUnmet
    InsufficientResources NodeAffinityMismatch UntoleratedTaint PlacementRulesUnmet HostPortConflict
    DeviceClaimPending NoUsableNodes SchedulerSilent Unschedulable UnboundClaim VolumeNodeConflict VolumeMultiAttach
    VolumeAttachFailed VolumePermissionChange VolumeMountFailed NodeNotReady RejectedByKubelet KubeletSilent
    EvictionLoop NoPodAddress NetworkSetupFailed DevicePrepareFailed KillFailed SandboxFailed ContainerCreateFailed
    ImageNotFound ImageUnauthorized ImagePlatformMismatch RegistryUnreachable RegistryRateLimited
    RegistryCertificate ImagePullSlow ImagePullFailed InvalidImageName ImageNeverPull MissingSecret MissingConfigMap
    MissingKey SecurityContextDenied CommandNotRunnable InvalidContainerConfig InitNotFinishing OOMKilled
    ExitsImmediately PostStartHookBlocked PostStartHookFailed ContainerFailed ContainerCrashing SidecarNotExiting
    StartupProbeFailing ReadinessProbeFailing KilledByLivenessProbe FinalizerPending Unknown""".split()
PATTERN_SOURCES = """
    pull create mount sandbox scheduler admission""".split()
