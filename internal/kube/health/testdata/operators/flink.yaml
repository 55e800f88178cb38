FlinkDeployment.flink.apache.org:
  - want: healthy
    spec: {job: {}}
    status: {lifecycleState: STABLE, jobStatus: {state: RUNNING}}
  - want: healthy
    spec: {}
    status: {lifecycleState: STABLE, jobManagerDeploymentStatus: READY}
  - want: paused
    status: {lifecycleState: SUSPENDED, jobStatus: {state: FINISHED}}
  - want: 'progressing: UPGRADING'
    status: {lifecycleState: UPGRADING, jobStatus: {state: RUNNING}}
  - want: 'progressing: its job is CREATED'
    spec: {job: {}}
    status: {jobManagerDeploymentStatus: READY, jobStatus: {state: CREATED}}
  - want: 'progressing: DEPLOYING'
    spec: {}
    status: {jobManagerDeploymentStatus: DEPLOYING}
  - want: 'failing: no such jar'
    status: {jobManagerDeploymentStatus: ERROR, error: no such jar}
  - want: 'failed: rolled it back'
    status: {lifecycleState: ROLLED_BACK, jobStatus: {state: RUNNING}}

FlinkStateSnapshot.flink.apache.org:
  - want: healthy
    status: {state: COMPLETED}
  - want: running
    status: {state: IN_PROGRESS}
  - want: 'failing: disk full'
    status: {state: FAILED, error: disk full}
