# From github.com/numaproj/numaflow, pkg/apis/numaflow/v1alpha1. One is healthy if it runs, and all its conditions are true.
- groups: [numaflow.numaproj.io]
  kinds: [Pipeline, MonoVertex, Vertex, InterStepBufferService, ServingPipeline]
  checks:
    - {when: "status.phase == 'Failed'", then: failing}
    - {when: "status.phase == 'Paused' && spec.lifecycle.desiredPhase == 'Paused'", then: paused}
    - {when: "status.phase != 'Running' || spec.lifecycle.desiredPhase == 'Paused'", then: progressing}
    - {condition: .*=False, reason: Fail|Err|BackOff|Exceeded|Invalid|RecentRestart, then: failing}
    - {condition: .*=(False|Unknown), then: progressing}
    - {when: "status.phase == 'Running'", then: healthy}
