# From github.com/kubeflow/spark-operator, api.
- groups: [sparkoperator.k8s.io]
  kinds: [SparkApplication]
  checks:
    - {when: "status.applicationState.state == 'COMPLETED'", then: healthy}
    - {when: "status.applicationState.state == 'SUSPENDED'", then: paused}
    - when: status.applicationState.state == 'FAILED'
      then: failed
      message: &state "status.applicationState.state + status.applicationState.?errorMessage.optMap(m, ': ' + m).orValue('')"
    - {when: "status.applicationState.state in ['SUBMISSION_FAILED', 'FAILING']", then: failing, message: *state}
    # A hook is run for its result, and may be deleted once it is healthy.
    - when: status.applicationState.state == 'RUNNING' && ['helm.sh/hook', 'argocd.argoproj.io/hook'].exists(mark, mark in self.metadata.annotations)
      then: running
      message: *state
    # A streaming job never ends, and nothing tells it from a batch. So it is enough that an executor is at work.
    - when: status.applicationState.state == 'RUNNING' && status.executorState.exists(e, status.executorState[e] == 'RUNNING')
      then: healthy
    - {when: "status.applicationState.state in ['RUNNING', 'SUCCEEDING']", then: running, message: *state}
    - {then: progressing, message: *state}

- groups: [sparkoperator.k8s.io]
  kinds: [ScheduledSparkApplication]
  checks:
    - {when: spec.suspend, then: paused}
    - {when: "status.scheduleState == 'Scheduled'", then: healthy}
    - {when: "status.scheduleState == 'FailedValidation'", then: failed}

- groups: [sparkoperator.k8s.io]
  kinds: [SparkConnect]
  checks:
    - {when: "status.state == 'Ready'", then: healthy}
    - {when: "status.state == 'Failed'", then: failing}
