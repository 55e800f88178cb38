SparkApplication.sparkoperator.k8s.io:
  - want: healthy
    status: {applicationState: {state: COMPLETED}}
  - want: paused
    status: {applicationState: {state: SUSPENDED}}
  - want: 'progressing: SUBMITTED'
    status: {applicationState: {state: SUBMITTED}}
  - want: 'running: RUNNING'
    status: {applicationState: {state: RUNNING}, executorState: {exec-1: PENDING}}
  - want: healthy
    status: {applicationState: {state: RUNNING}, executorState: {exec-1: RUNNING}}
  - want: 'running: RUNNING'
    metadata: {annotations: {helm.sh/hook: pre-upgrade}}
    status: {applicationState: {state: RUNNING}, executorState: {exec-1: RUNNING}}
  - want: 'failing: SUBMISSION_FAILED'
    status: {applicationState: {state: SUBMISSION_FAILED}}
  - want: 'failed: FAILED: driver container failed'
    status: {applicationState: {state: FAILED, errorMessage: driver container failed}}

ScheduledSparkApplication.sparkoperator.k8s.io:
  - want: healthy
    status: {scheduleState: Scheduled}
  - want: paused
    spec: {suspend: true}
  - want: progressing
    status: {scheduleState: Validating}
  - want: 'failed: bad schedule'
    status: {scheduleState: FailedValidation, reason: bad schedule}

SparkConnect.sparkoperator.k8s.io:
  - want: healthy
    status: {state: Ready}
  - want: 'progressing: Provisioning'
    status: {state: Provisioning}
  - want: 'failing: Failed'
    status: {state: Failed}
