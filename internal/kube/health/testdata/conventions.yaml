Widget.example.com:
  # Conditions that sum up.
  - want: healthy
    status: {conditions: ["Available=True", "Degraded=False AsExpected", "Progressing=False AsExpected"]}
  - want: healthy
    status: {conditions: ["Available=True", "Progressing=True NewReplicaSetAvailable"]}
  - want: healthy
    status: {conditions: [{type: Ready, status: true}]}
  - want: 'progressing: Provisioning'
    status: {conditions: ["Ready=False Provisioning"]}
  - want: 'progressing: Ready is Unknown'
    status: {conditions: ["Ready=Unknown"]}
  - want: 'progressing: MinimumReplicasUnavailable'
    status: {conditions: ["Available=False MinimumReplicasUnavailable"]}
  - want: 'progressing: WaitingForPodsReady'
    status: {conditions: ["Ready=False WaitingForPodsReady"]}
  - want: 'progressing: Upgrading'
    status: {conditions: ["Available=True", "Progressing=True Upgrading"]}
  - want: 'progressing: Reconciling is True'
    status: {conditions: ["Ready=True", "Reconciling=True"]}
  - want: 'failing: ReconcileError: denied'
    status: {conditions: ["Ready=True", "Synced=False ReconcileError denied"]}
  - want: 'failing: SecretNotFound'
    status: {conditions: ["Ready=False SecretNotFound"]}
  - want: 'failing: TLSError'
    status: {conditions: ["Accepted=False TLSError"]}
  - want: 'failing: could not dial'
    status: {conditions: ["Ready=False Database could not dial it"]}
  - want: 'failing: checksum'
    status: {conditions: ["Ready=False Migrating Error: wrong checksum"]}
  - want: 'failing: ProgressDeadlineExceeded'
    status: {conditions: ["Progressing=False ProgressDeadlineExceeded"]}
  # Conditions that are bad when they are true.
  - want: 'failing: one node is down'
    status: {conditions: ["Available=True", "Degraded=True - one node is down"]}
  - want: 'failing: ReconcileError is True'
    status: {conditions: ["ReconcileError=True"]}
  - want: 'progressing: NotReady is True'
    status: {conditions: ["NotReady=True"]}
  - want: healthy
    status: {conditions: ["Ready=True", "NoErrors=True", "Error=False NoError", "Warning=True Deprecated"]}
  # Details beside a good summary count only if they speak of trouble or of work.
  - want: healthy
    status: {conditions: ["Ready=True", "BackupConfigured=False NotRequired"]}
  - want: healthy
    status: {conditions: ["Ready=True", {type: Active, status: "False", reason: TimedOut, severity: Info}]}
  - want: 'failing: UploadFailed'
    status: {conditions: ["Ready=True", "BackupReady=False UploadFailed"]}
  - want: healthy
    status: {conditions: ["Ready=False Failed", "Ready=True"]}
  # Phases, flags, errors and counts.
  - want: healthy
    status: {phase: Running}
  - want: healthy
    status: {phase: Scheduled}
  - want: healthy
    status: {state: PROVISIONING_SUCCEEDED}
  - want: healthy
    status: {state: up-to-date, lastError: timeout, history: [{phase: Failed}], desiredState: Stopped}
  - want: 'progressing: phase is Pending'
    status: {phase: Pending}
  - want: 'progressing: state is IN_PROGRESS'
    status: {state: IN_PROGRESS}
  - want: 'progressing: Rebalancing'
    status: {clusterStatus: Rebalancing}
  - want: 'progressing: not ready'
    status: {status: not ready}
  - want: 'progressing: ready is false'
    status: {ready: false}
  - want: 'progressing: readyReplicas is 1 of 3'
    spec: {replicas: 3}
    status: {readyReplicas: 1}
  - want: 'failing: state is error: disk full'
    status: {state: error, message: disk full}
  - want: 'failing: health is red'
    status: {phase: Ready, health: red}
  - want: 'failing: healthy is false'
    status: {healthy: false}
  - want: 'failing: no quota'
    status: {errorMessage: no quota}
  - want: 'failing: no quota'
    status: {errors: [{message: no quota}]}
  - want: 'silent: phase is "Zeta"'
    status: {phase: Zeta}
  - want: 'silent: state is "3"'
    status: {state: 3}
  - want: 'silent: no conditions yet'
    status: {conditions: [], id: 0}
  - want: healthy
    status: {phase: Zeta, conditions: ["Ready=True"]}
  - want: 'silent: state is "AtZeta"'
    status: {state: AtZeta, conditions: ["SourcesUnhealthy=False"]}
  # The form of a word does not say that it is good.
  - want: 'silent: phase is "Zetaed"'
    status: {phase: Zetaed}
  - want: 'silent: clusterStatus is "Zeta"'
    status: {clusterStatus: Zeta}
  - want: healthy
    status: {clusterStatus: Running, backupStatus: Zeta}
  - want: 'silent: Zeta is True'
    status: {conditions: ["Zeta=True"]}
  - want: healthy
    status: {conditions: ["Zeta=True", "RecommendationProvided=True"]}
  - want: 'failing: OOMKilled'
    status: {phase: OOMKilled}
  - want: 'failing: Evicted'
    status: {phase: Evicted, conditions: ["Ready=True"]}
  - want: 'failing: robustness is faulted'
    status: {state: attached, robustness: faulted}
  - want: 'failing: Impaired'
    status: {health: Impaired}
  - want: 'failing: already exists'
    status: {state: Another one already exists}
  - want: 'progressing: Terminated'
    status: {phase: Terminated}
  - want: 'progressing: Unprovisioned'
    status: {state: Unprovisioned}
  # A count of zero is often left out.
  - want: 'progressing: unavailableReplicas is 3'
    status: {replicas: 3, unavailableReplicas: 3}
  - want: 'progressing: numberUnavailable is 1'
    status: {phase: Running, numberUnavailable: 1}
  - want: 'progressing: instances[a]: none of its 2 replicas'
    status: {conditions: ["ProxyAvailable=True"], instances: [{name: a, replicas: 2, updatedReplicas: 2}]}
  - want: 'silent: how many of its replicas are ready'
    spec: {replicas: 3}
    status: {replicas: 3, observedGeneration: 1}
  - want: 'progressing: replicas is 1 of 3'
    spec: {replicas: 3}
    status: {replicas: 1}
  - want: healthy
    spec: {replicas: 3}
    status: {replicas: 3, updatedReplicas: 3, availableReplicas: 3, unavailableReplicas: 0}
  - want: healthy
    spec: {replicas: 3}
    status: {replicas: 3, updatedReplicas: 3, conditions: ["Ready=True"]}
  - want: healthy
    spec: {replicas: 0}
    status: {replicas: 0, updatedReplicas: 0}
  # What an object is able to do, or is held to, is no verdict.
  - want: healthy
    status: {conditions: ["Ready=True", "LiveMigratable=False DisksNotLiveMigratable cannot migrate it"]}
  - want: healthy
    status: {conditions: ["Ready=True", "ScalingLimited=True TooFewReplicas"]}
  - want: 'failing: RateLimited'
    status: {conditions: ["Ready=True", "RateLimited=True"]}
  # Conditions may be a log of the phases.
  - want: healthy
    status: {state: ready, conditions: ["initializing=True", "error=True ErrorReconcile", "initializing=True", "ready=True"]}
  - want: healthy
    status: {state: ready, conditions: ["initializing=True", "ready=True", "tls=True"]}
  - want: 'failing: ErrorReconcile'
    status: {state: ready, conditions: ["ready=True", "error=True ErrorReconcile"]}
  - want: 'failing: error is True'
    status: {state: ready, conditions: [{type: error, status: "True", lastTransitionTime: "2025-01-01T00:00:09Z"}, {type: ready, status: "True", lastTransitionTime: "2025-01-01T00:00:05Z"}]}
  - want: 'failing: Degraded is True'
    status: {phase: Ready, conditions: ["Degraded=True", "Ready=True"]}
  - want: 'progressing: Ready is False'
    status: {conditions: ["Ready=False", "MetricsDisabled=True", "BackupReady=False Disabled"]}
  - want: 'failing: Denied'
    status: {conditions: {Ready: {status: "False", reason: Denied}}}
  - want: 'failing: status is Error'
    status: Error
  - want: 'failing: failed to connect'
    status: {message: failed to connect}
  - want: healthy
    status: {phase: Running, message: recovered from an error}
  # Parts.
  - want: 'progressing: lastOperation: state is Processing'
    status: {lastOperation: {state: Processing}}
  - want: 'failing: parents[a]: NoMatchingParent: not found'
    status: {parents: [{parentRef: {name: a}, conditions: ["Accepted=False NoMatchingParent not found"]}]}
  - want: 'failing: components.db: state is Rejected'
    status: {phase: Running, components: {db: {state: Rejected}}}
  - want: 'progressing: racks.a: readyMembers is 1 of 3'
    status: {racks: {a: {members: 3, readyMembers: 1}}}
  - want: healthy
    status: {phase: Running, components: [{name: ui, state: Disabled}]}
  # Generations.
  - want: 'progressing: observed generation 1'
    metadata: {generation: 2}
    status: {observedGeneration: "1", phase: Ready}
  - want: 'progressing: observed generation 1'
    metadata: {generation: 2}
    status: {lastAppliedGeneration: 1, phase: Ready}
  - want: 'progressing: observed generation -1'
    status: {observedGeneration: -1}
  - want: 'progressing: observed generation 1'
    metadata: {generation: 2}
    status: {conditions: [{type: Synced, status: "True", observedGeneration: 1}]}
  - want: 'progressing: observed generation 1'
    metadata: {generation: 2}
    status: {observedGeneration: 2, conditions: [{type: Ready, status: "True", observedGeneration: 1}]}
  - want: 'progressing: it last said phase is Failed'
    metadata: {generation: 2}
    status: {observedGeneration: 1, phase: Failed}
  - want: healthy
    metadata: {generation: 2}
    status: {observedGeneration: 5d8f7c, phase: Ready}
  - want: healthy
    metadata: {generation: 2}
    status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}, {type: Upgrading, status: "True", observedGeneration: 1}]}
  - want: 'failing: BuildFailed'
    metadata: {generation: 2}
    status: {observedGeneration: 1, conditions: [{type: Ready, status: "False", reason: BuildFailed, observedGeneration: 2}]}
  # A failure is final only if it is surely that of the present spec.
  - want: 'failed: phase is Failed'
    status: {phase: Failed}
  - want: 'failed: no issuer'
    metadata: {generation: 2}
    status: {observedGeneration: 2, conditions: ["Ready=False Failed", "Stalled=True - no issuer"]}
  - want: 'failing: phase is Failed'
    metadata: {generation: 2}
    status: {phase: Failed}
  - want: 'failed: phase is Failed'
    metadata: {generation: 2, managedFields: [{time: "2025-01-01T00:00:00Z"}, {subresource: status, time: "2025-01-01T00:00:05Z"}]}
    status: {phase: Failed}
  - want: 'failing: phase is Failed'
    metadata: {generation: 2, managedFields: [{time: "2025-01-01T00:00:09Z"}, {subresource: status, time: "2025-01-01T00:00:05Z"}]}
    status: {phase: Failed}
  # Pauses.
  - want: paused
    spec: {suspend: true}
  - want: paused
    metadata: {generation: 2}
    spec: {suspend: true}
    status: {observedGeneration: 1, conditions: ["Ready=False Failed"]}
  - want: paused
    spec: {hibernation: {enabled: true}}
    status: {phase: Hibernated, conditions: ["Ready=False"]}
  - want: paused
    spec: {running: false}
    status: {conditions: ["Ready=False Stopped"]}
  - want: paused
    spec: {lifecycle: {desiredPhase: Paused}}
    status: {phase: Paused}
  - want: paused
    metadata: {annotations: {example.com/paused: "true"}}
    status: {conditions: ["Ready=False ReconcilePaused"]}
  # What has stopped unasked is not paused.
  - want: 'progressing: phase is Stopped'
    spec: {backup: {enabled: false}, hibernation: {enabled: false}}
    status: {phase: Stopped}
  - want: 'progressing: APIDisabled'
    status: {conditions: ["Ready=False APIDisabled"]}
  - want: 'progressing: AccountSuspended'
    spec: {suspend: false}
    status: {conditions: ["Ready=False AccountSuspended billing"]}
  - want: 'failing: it crashed'
    spec: {running: true}
    status: {conditions: ["Ready=False Stopped it crashed"]}
  - want: 'progressing: Ready is False'
    status: {conditions: ["Ready=False", "BackupsSuspended=True"]}
  - want: healthy
    status: {conditions: ["Ready=True", "BackupsSuspended=True"]}
  - want: 'silent: Suspended is True'
    status: {conditions: ["Created=True", "Suspended=True"]}
  - want: 'failing: BuildFailed'
    spec: {paused: true}
    status: {conditions: ["Ready=False BuildFailed"]}
  - want: 'progressing: observed generation 1'
    metadata: {generation: 2}
    status: {observedGeneration: 1, phase: Paused}

ImportJob.example.com:
  - want: 'running: Running'
    status: {phase: Running}
  - want: 'running: taken for a run'
    status: {phase: Running}
  - want: healthy
    status: {phase: Running, conditions: ["Ready=True"]}
  - want: running
    metadata: {annotations: {helm.sh/hook: pre-install}}
    status: {phase: Running, conditions: ["Ready=True"]}
  - want: 'running: Scheduled'
    status: {phase: Scheduled}
  - want: running
    status: {conditions: ["Created=True", "Running=True"]}
  - want: healthy
    status: {conditions: ["Created=True", "Succeeded=True"], attempts: [{state: Failed}]}
  - want: 'failed: exit 1'
    status: {conditions: ["Succeeded=False Failed exit 1"]}
