# From github.com/argoproj/argo-rollouts, pkg/apis/rollouts/v1alpha1.
- groups: [argoproj.io]
  kinds: [Rollout]
  checks:
    - when: self.metadata.annotations['rollout.argoproj.io/workload-generation'] != status.workloadObservedGeneration
      then: progressing
      message: "'its controller has not seen the latest change of its workloadRef'"
    # The workload can be mended with no change of the Rollout.
    - {when: "status.phase == 'Degraded' && has(spec.workloadRef)", then: failing}
    - {when: "status.phase == 'Degraded'", then: failed}
    - {condition: InvalidSpec=True, then: failed}
    - {condition: Progressing=False, reason: RolloutAborted|ProgressDeadlineExceeded, then: failed}
    # A pause is half-way through an update, and ends with a promotion.
    - when: status.phase == 'Paused' || spec.paused || size(status.pauseConditions) > 0
      then: waiting
      message: "'paused: ' + status.?message.orValue('it waits to be promoted')"
    - {when: "status.phase == 'Healthy'", then: healthy}
    - when: >-
        status.canary.currentStepAnalysisRunStatus.status == 'Running' || has(status.canary.currentExperiment) ||
        status.blueGreen.prePromotionAnalysisRunStatus.status == 'Running' ||
        status.blueGreen.postPromotionAnalysisRunStatus.status == 'Running'
      then: running
    # Controllers before 1.0 write no phase.
    - when: >-
        !has(status.phase) &&
        [status.updatedReplicas, status.availableReplicas].all(n, n >= spec.?replicas.orValue(1)) &&
        (has(spec.strategy.blueGreen)
          ? status.blueGreen.activeSelector == status.currentPodHash && status.?stableRS.orValue(status.currentPodHash) == status.currentPodHash
          : status.replicas == status.updatedReplicas && status.?stableRS.or(status.?canary.?stableRS).value() == status.currentPodHash)
      then: healthy

- groups: [argoproj.io]
  kinds: [AnalysisRun, Experiment]
  status: required
  checks:
    - {when: "status.phase == 'Successful'", then: healthy}
    - {when: "status.phase in ['Failed', 'Error']", then: failed}
    - {when: "status.phase == 'Inconclusive'", then: unknown}
    - {when: "status.phase == 'Running'", then: running}
