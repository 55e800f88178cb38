Service.serving.knative.dev:
  - want: healthy
    status: {observedGeneration: 1, conditions: ["Ready=True"]}
  - want: 'progressing: RevisionMissing'
    status: {conditions: ["Ready=Unknown RevisionMissing"]}
  - want: 'failing: RevisionFailed'
    status: {conditions: ["Ready=False RevisionFailed"]}

KnativeServing.operator.knative.dev:
  - want: healthy
    status: {conditions: ["Ready=True"]}
  - want: 'progressing: Waiting on deployments'
    status: {conditions: ["Ready=False NotReady Waiting on deployments"]}
  - want: 'failing: Install failed'
    status: {conditions: ["InstallSucceeded=False Error Install failed"]}
