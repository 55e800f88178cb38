# From github.com/kserve/kserve, pkg/apis/serving.
- groups: [serving.kserve.io]
  kinds: [InferenceService, LLMInferenceService, InferenceGraph, TrainedModel]
  checks:
    - {condition: Stopped=True, then: paused}
    - when: status.modelStatus.transitionStatus in ['BlockedByFailedLoad', 'InvalidSpec']
      then: failing
      message: "status.modelStatus.transitionStatus + ': ' + status.modelStatus.lastFailureInfo.message"
    - {condition: .*Ready=False, reason: Fail|Error|Invalid|Exceeded|NotFound|ExitCode, then: failing}
    - {when: "status.modelStatus.transitionStatus == 'InProgress'", then: progressing, message: "'its model is loading'"}
    - {condition: Ready=True, then: healthy}

- groups: [serving.kserve.io]
  kinds: [LocalModelCache, LocalModelNamespaceCache]
  checks:
    - {when: status.copies.failed > 0, then: failing, message: "'the download has failed on ' + string(status.copies.failed) + ' of its nodes'"}
    - when: status.copies.?available.orValue(0) < status.copies.total
      then: running
      message: "string(status.copies.?available.orValue(0)) + ' of ' + string(status.copies.total) + ' nodes have the model'"
    - {when: has(status.copies), then: healthy}

- groups: [serving.kserve.io]
  kinds: [ServingRuntime, ClusterServingRuntime, ClusterStorageContainer, LLMInferenceServiceConfig]
  status: optional
