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

LocalModelCache.serving.kserve.io:
  - want: healthy
    status: {copies: {available: 1, total: 1}, nodeStatus: {a: NodeDownloaded}}
  - want: 'running: 0 of 1 nodes'
    status: {copies: {total: 1}, nodeStatus: {a: NodeDownloading}}
  - want: 'failing: failed on 1'
    status: {copies: {available: 1, failed: 1, total: 2}, nodeStatus: {a: NodeDownloaded, b: NodeDownloadError}}

LLMInferenceServiceConfig.serving.kserve.io:
  - want: healthy
    status: {conditions: [{type: ConfigInUse, status: "False", reason: NotInUse, severity: Info}, "Ready=True"]}
