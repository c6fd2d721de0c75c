# Statuses of a kind that has no row. The answers are model-labelled: state | sign | reason | quote.
- {expect: no opinion}
- {expect: healthy | Ready=True, status: {conditions: [{type: Ready, status: true}]}}
- expect: failing | Ready=False | LoginFailed | the server said no
  status: {conditions: [{type: Ready, status: "False", reason: LoginFailed, message: the server said no}]}
- {expect: failing | Ready=False | NoCapacity, status: {conditions: [{type: Ready, status: "False", reason: NoCapacity}]}}
- expect: failing | Ready=False | NotReady | could not reach the broker
  status: {conditions: [{type: Ready, status: "False", reason: NotReady, message: could not reach the broker}]}
- {expect: failing | Stalled=True, status: {conditions: {Stalled: {status: "true"}, Ready: "False"}}}
- {expect: failing | NotReady=True | TimeoutException, status: {conditions: [{type: NotReady, status: "True", reason: TimeoutException}]}}
- expect: failing | ResolvedRefs=False | BackendNotFound
  status: {parents: [{conditions: [{type: Accepted, status: "True"}, {type: ResolvedRefs, status: "False", reason: BackendNotFound}]}]}
- expect: failing | Synced=False | ReconcileError
  status: {conditions: [{type: Ready, status: "True"}, {type: Synced, status: "False", reason: ReconcileError}]}
- {expect: failing | phase CreateFailed | no disk, status: {phase: CreateFailed, message: no disk}}
- {expect: failing | health red, status: {phase: Ready, health: red}}
- {expect: failing | status Degraded | two are down, status: {health: {status: Degraded, message: two are down}}}
- {expect: failing | no such volume, status: {readyToUse: false, error: {message: no such volume}}}
- {expect: failing | healthy false, status: {healthy: false}}
- {expect: failing | status Error, status: Error}
- expect: "failing | Ready=False | Applying | Error: no such table"
  status: {conditions: [{type: Ready, status: "False", reason: Applying, message: "Error: no such table"}]}
- {expect: failing | rolloutState RolledBack, status: {rolloutState: RolledBack, podStatus: Ready}}
- {expect: failing | state Warning | a route leads nowhere, status: {state: Warning, reason: a route leads nowhere}}
- {expect: failing | brokerStatus Missing, status: {brokerStatus: Missing}}
- {expect: failing | compliant NonCompliant, status: {compliant: NonCompliant}}
- {expect: failing | Unable to open the till, status: {message: Unable to open the till}}
- {expect: failing | Fallback=True, status: {conditions: [{type: Ready, status: "True"}, {type: Fallback, status: "True"}]}}
- {expect: failing | NoNodesMatched=True | the selector is empty, status: {conditions: [{type: NoNodesMatched, status: "True", message: the selector is empty}]}}
- expect: failing | PartiallySynced=True | two copies failed
  status: {conditions: [{type: PartiallySynced, status: "True", message: two copies failed}]}
- expect: failing | Active=True | Cannot read the ledger
  status: {conditions: [{type: Active, status: "True", message: Cannot read the ledger}]}
- expect: failing | Ready=False | the guest quit unexpectedly
  status: {conditions: [{type: Ready, status: "False", message: the guest quit unexpectedly}]}
- {expect: failing | phase Failed, spec: {replicas: 0}, status: {phase: Failed}}
- {expect: failing | phase Unavailable, status: {phase: Unavailable}}
- {expect: failing | state OFFLINE, status: {state: OFFLINE, syncStatus: OK}}
- {expect: failing | linkState Disconnected, status: {linkState: Disconnected}}
- {expect: failing | health HEALTH_ERR, status: {phase: Ready, store: {health: HEALTH_ERR}}}
- {expect: failing | noMatchingTills true, status: {noMatchingTills: true, open: true}}

# Text that is no plain word stays out of what can be published.
- expect: "failing | Ready=False | bad password hunter2: try again"
  status: {conditions: [{type: Ready, status: "False", reason: bad password hunter2, message: try again}]}
- {expect: "failing | failed with key xK9fQ2", status: {state: failed with key xK9fQ2}}

# Progress.
- expect: progressing | HasErrors=True | the till is not yet open
  status: {conditions: [{type: HasErrors, status: "True", message: the till is not yet open}]}
- {expect: progressing | Ready=False | Creating, status: {conditions: [{type: Ready, status: "False", reason: Creating}]}}
- {expect: progressing | Ready=False | PodsNotReady, status: {conditions: [{type: Ready, status: "False", reason: PodsNotReady}]}}
- {expect: progressing | Ready=Unknown | RevisionMissing, status: {conditions: [{type: Ready, status: Unknown, reason: RevisionMissing}]}}
- {expect: progressing | Ready=False | DiskMissing, status: {conditions: [{type: Ready, status: "False", reason: DiskMissing, severity: Info}]}}
- {expect: progressing | NotReady=True | Creating, status: {conditions: [{type: NotReady, status: "True", reason: Creating}]}}
- expect: progressing | Issuing=True
  status: {conditions: [{type: Ready, status: "False", reason: NoKey}, {type: Issuing, status: "True"}]}
- {expect: progressing | state PROVISIONING, status: {state: PROVISIONING}}
- expect: progressing | being deleted
  metadata: {deletionTimestamp: "2026-01-01T00:00:00Z"}
  status: {phase: Failed}

# What was said of an older spec is no verdict.
- {expect: progressing | observedGeneration, metadata: {generation: 3}, status: {observedGeneration: "2", phase: Failed}}
- expect: progressing | observedGeneration
  metadata: {generation: 3}
  status: {conditions: [{type: Ready, status: "False", reason: Failed, observedGeneration: 2}]}
- expect: failing | Ready=False | Failed
  metadata: {generation: 3}
  status: {observedGeneration: -1, conditions: [{type: Ready, status: "False", reason: Failed, observedGeneration: 3}]}

# No failure.
- {expect: healthy | phase Running, status: {phase: Running, backupStatus: Unavailable, failed: false}}
- {expect: paused | replicas 0, spec: {replicas: 0}, status: {conditions: [{type: Available, status: "False", message: no Pod is up}]}}
- {expect: paused | runState Suspended, status: {runState: Suspended, brokerStatus: Missing}}
- {expect: healthy | phase Running | Failed to connect at first, status: {phase: Running, message: Failed to connect at first}}
- {expect: healthy | Ready=True, status: {state: Warning, conditions: [{type: Ready, status: "True"}]}}
- {expect: no opinion, status: {conditions: [{type: Degraded, status: "True", reason: AsExpected}]}}
- expect: paused | powerState Stopped
  status: {powerState: Stopped, conditions: [{type: Ready, status: "False", reason: NoGuest}]}
- expect: healthy | phase Ready
  status: {phase: Ready, conditions: [{type: ScalingActive, status: "True"}, {type: MirrorReady, status: "False"}]}
- {expect: paused | suspend true, spec: {suspend: true}, status: {phase: Failed}}
- {expect: paused | ReconciliationPaused=True, status: {conditions: [{type: ReconciliationPaused, status: "True"}]}}
- {expect: done | phase Succeeded, status: {phase: Succeeded, lastState: Failed}}
- expect: healthy | Available=True
  status:
    conditions:
      - {type: Available, status: "True"}
      - {type: Degraded, status: "False", reason: NoErrors}
      - {type: NoErrors, status: "True"}
      - {type: BackupReady, status: "False", reason: BackupDisabled}
      - {type: Active, status: "False", reason: NoTraffic}
      - {type: Progressing, status: "True", reason: NewReplicaSetAvailable}
    parents: [{conditions: [{type: Conflicted, status: "False"}]}]
    history: [{conditions: [{type: Failed, status: "True"}]}]
- expect: healthy | Ready=True
  status:
    conditions:
      - {type: Failed, status: "True", lastTransitionTime: "2026-01-01T00:00:00Z"}
      - {type: Ready, status: "True", lastTransitionTime: "2026-01-01T00:05:00Z"}
      - {type: LastBackupSucceeded, status: "False", reason: BackupFailed}
