Rollout.argoproj.io:
  - want: healthy
    metadata: {generation: 3}
    status: {phase: Healthy, observedGeneration: "3"}
  - want: 'progressing: observed generation 2'
    metadata: {generation: 3}
    status: {phase: Healthy, observedGeneration: "2"}
  - want: 'progressing: more replicas'
    status: {phase: Progressing, message: more replicas need to be updated, observedGeneration: "1"}
  - want: 'progressing: workloadRef'
    metadata: {annotations: {rollout.argoproj.io/workload-generation: "4"}}
    status: {phase: Healthy, workloadObservedGeneration: "3"}
  - want: 'failed: RolloutAborted'
    status: {phase: Degraded, message: "RolloutAborted: the analysis failed"}
  - want: 'failing: Degraded'
    spec: {workloadRef: {name: web}}
    status: {phase: Degraded}
  - want: 'failed: no selector'
    status: {conditions: ["InvalidSpec=True InvalidSpec no selector"]}
  - want: 'failed: timed out'
    status: {conditions: ["Progressing=False ProgressDeadlineExceeded timed out"]}
  - want: 'waiting: CanaryPauseStep'
    status: {phase: Paused, message: CanaryPauseStep}
  - want: 'running: Progressing'
    status: {phase: Progressing, canary: {currentStepAnalysisRunStatus: {status: Running}}}
  - want: healthy
    spec: {strategy: {canary: {}}}
    status: {observedGeneration: 7d9f6b, replicas: 1, updatedReplicas: 1, availableReplicas: 1, stableRS: a, currentPodHash: a, canary: {stableRS: a}}
  - want: healthy
    spec: {strategy: {canary: {}}}
    status: {replicas: 1, updatedReplicas: 1, availableReplicas: 1, stableRS: a, currentPodHash: a}
  - want: progressing
    spec: {strategy: {blueGreen: {}}}
    status: {updatedReplicas: 1, availableReplicas: 1, currentPodHash: b, blueGreen: {activeSelector: a}}

AnalysisRun.argoproj.io:
  - want: healthy
    status: {phase: Successful}
  - want: running
    status: {phase: Running}
  - want: 'failed: error-rate'
    status: {phase: Failed, message: the metric error-rate failed}
  - want: 'unknown: Inconclusive'
    status: {phase: Inconclusive}
