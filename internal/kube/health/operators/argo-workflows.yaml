# From github.com/argoproj/argo-workflows, pkg/apis/workflow/v1alpha1. Its CRDs have no status subresource.
- groups: [argoproj.io]
  kinds: [Workflow]
  status: required
  checks:
    - {when: "status.phase == 'Succeeded'", then: healthy}
    - {when: "status.phase in ['Failed', 'Error']", then: failed}
    - {when: spec.suspend, then: paused}
    - {when: "status.phase in ['Pending', 'Running']", then: running}

# It has no status until its first run. Only a later run clears an error, even if the spec has been mended.
- groups: [argoproj.io]
  kinds: [CronWorkflow]
  status: optional
  checks:
    - {when: "spec.suspend || status.phase == 'Stopped'", then: paused}
    - condition: SpecError=True|SubmissionError=True
      when: "!followsSpec"
      then: silent
      message: >-
        'no run since its latest change has cleared this error: ' +
        status.conditions.filter(c, c.type in ['SpecError', 'SubmissionError'])[0].message
    - {condition: SpecError=True|SubmissionError=True, then: failing}
    - {then: healthy}
