Workflow.argoproj.io:
  - want: healthy
    status: {phase: Succeeded}
  - want: running
    status: {phase: Running}
  - want: paused
    spec: {suspend: true}
    status: {phase: Running}
  - want: 'failed: child failed'
    status: {phase: Failed, message: child failed}
  - want: silent
    spec: {}

CronWorkflow.argoproj.io:
  - want: healthy
    spec: {}
  - want: healthy
    status: {phase: Active, failed: 2}
  - want: paused
    spec: {suspend: true}
  - want: 'failing: bad schedule'
    status: {conditions: ["SpecError=True - bad schedule"]}
