# From github.com/apache/flink-kubernetes-operator, flink-kubernetes-operator-api.
- groups: [flink.apache.org]
  kinds: [FlinkDeployment, FlinkSessionJob]
  checks:
    - when: status.lifecycleState == 'ROLLED_BACK' || status.reconciliationStatus.state == 'ROLLED_BACK'
      then: failed
      message: "'the operator has rolled it back: ' + status.?error.orValue('it did not become stable')"
    - when: >-
        status.lifecycleState == 'FAILED' || status.jobManagerDeploymentStatus == 'ERROR' ||
        status.jobStatus.state in ['FAILED', 'FAILING'] || size(status.error) > 0 || size(status.reconciliationStatus.error) > 0
      then: failing
    - {when: "status.lifecycleState == 'SUSPENDED' || status.jobStatus.state == 'SUSPENDED'", then: paused}
    - when: status.lifecycleState in ['CREATED', 'UPGRADING', 'ROLLING_BACK', 'DELETING']
      then: progressing
      message: "'lifecycleState is ' + status.lifecycleState"
    - {when: "status.jobStatus.state in ['RUNNING', 'FINISHED']", then: healthy}
    # A session cluster has no job.
    - {when: "!has(spec.job) && status.jobManagerDeploymentStatus == 'READY'", then: healthy}
    - {when: "has(spec.job)", then: progressing, message: "'its job is ' + status.jobStatus.state"}
    - {then: progressing, message: "'its JobManager is ' + status.jobManagerDeploymentStatus"}

- groups: [flink.apache.org]
  kinds: [FlinkStateSnapshot]
  checks:
    - {when: "status.state == 'COMPLETED'", then: healthy}
    - {when: "status.state in ['FAILED', 'ABANDONED']", then: failing}
    - {when: "status.state == 'IN_PROGRESS'", then: running}
