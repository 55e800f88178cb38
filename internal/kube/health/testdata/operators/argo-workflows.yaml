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
  - want: healthy
    status: {phase: Active, active: [{kind: Workflow, name: nightly-1}]}
  - want: paused
    spec: {stopStrategy: {expression: cronworkflow.succeeded >= 1}}
    status: {phase: Stopped, succeeded: 1}
  - want: paused
    spec: {suspend: true}
  - want: 'silent: no run since its latest change has cleared this error: no such template'
    metadata: {generation: 3}
    status: {phase: Active, conditions: ["SpecError=True - no such template"]}
  - want: 'failing: no such template'
    status: {phase: Active, conditions: ["SpecError=True - no such template"]}
  - want: 'failing: over quota'
    status: {phase: Active, failed: 1, conditions: ["SubmissionError=True - over quota"]}
