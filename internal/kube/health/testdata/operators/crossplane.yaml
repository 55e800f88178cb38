Provider.pkg.crossplane.io:
  - want: healthy
    status: {conditions: ["Installed=True ActivePackageRevision", "Healthy=True HealthyPackageRevision"]}
  - want: paused
    metadata: {annotations: {crossplane.io/paused: "true"}}
  - want: 'progressing: UnpackingPackage'
    status: {conditions: ["Installed=False UnpackingPackage", "Healthy=True"]}
  - want: 'progressing: AwaitingActivation'
    status: {conditions: ["Healthy=False AwaitingActivation"]}
  - want: 'failing: UnhealthyPackageRevision'
    status: {conditions: ["Installed=True", "Healthy=False UnhealthyPackageRevision"]}

CompositeResourceDefinition.apiextensions.crossplane.io:
  - want: healthy
    status: {conditions: ["Established=True WatchingCompositeResource"]}
  - want: 'progressing: TerminatingCompositeResourceClaim'
    status: {conditions: ["Established=True", "Offered=False TerminatingCompositeResourceClaim"]}

ManagedResourceDefinition.apiextensions.crossplane.io:
  - want: paused
    status: {conditions: ["Established=False InactiveManagedResource"]}
  - want: 'failing: EncounteredErrors'
    status: {conditions: ["Healthy=False EncounteredErrors"]}

Operation.ops.crossplane.io:
  - want: healthy
    status: {conditions: ["Succeeded=True PipelineSuccess"]}
  - want: paused
    metadata: {annotations: {crossplane.io/paused: "true"}}
  - want: 'running: PipelineRunning'
    status: {conditions: ["Succeeded=Unknown PipelineRunning"]}
  - want: 'failing: MissingCapabilities'
    status: {conditions: ["ValidPipeline=False MissingCapabilities"]}
  - want: 'failed: PipelineError'
    status: {conditions: ["Succeeded=False PipelineError"]}

Bucket.s3.aws.upbound.io:
  - want: healthy
    status: {atProvider: {state: pending}, conditions: ["Ready=True Available", "Synced=True ReconcileSuccess"]}
  - want: paused
    status: {conditions: ["Synced=False ReconcilePaused"]}
  - want: 'progressing: Creating'
    status: {conditions: ["Ready=False Creating", "Synced=True ReconcileSuccess"]}
  - want: progressing
    status: {conditions: ["Synced=True ReconcileSuccess"]}
  - want: 'failing: access denied'
    status: {conditions: ["Ready=True Available", "Synced=False ReconcileError access denied"]}
  - want: 'failing: Unavailable'
    status: {conditions: ["Ready=False Unavailable", "Synced=True"]}

Lock.pkg.crossplane.io:
  - want: 'failing: DependencyResolutionFailed'
    status: {conditions: ["Resolved=False DependencyResolutionFailed"]}
