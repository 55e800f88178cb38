InferenceService.serving.kserve.io:
  - want: healthy
    status: {conditions: ["Ready=True", "Stopped=False"], modelStatus: {transitionStatus: UpToDate}}
  - want: paused
    status: {conditions: ["Ready=False Stopped", "Stopped=True"]}
  - want: 'progressing: loading'
    status: {conditions: ["Ready=True"], modelStatus: {transitionStatus: InProgress}}
  - want: 'progressing: MinimumReplicasUnavailable'
    status: {conditions: ["Ready=False MinimumReplicasUnavailable"]}
  - want: 'failing: BlockedByFailedLoad: no such bucket'
    status: {modelStatus: {transitionStatus: BlockedByFailedLoad, lastFailureInfo: {message: no such bucket}}}
  - want: 'failing: RevisionFailed'
    status: {conditions: ["PredictorReady=False RevisionFailed"]}
