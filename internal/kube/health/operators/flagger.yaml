# From github.com/fluxcd/flagger, pkg/apis/flagger/v1beta1.
- groups: [flagger.app]
  kinds: [Canary]
  polls:
    objects: "[string(spec.targetRef.kind + '/' + spec.targetRef.name)] + status.?trackedConfigs.orValue({}).map(name, string(name))"
    every: spec.?analysis.interval.orValue('1m')
  checks:
    - {when: spec.suspend, then: paused}
    - {when: "status.phase in ['Initialized', 'Succeeded']", then: healthy}
    # A change of its target starts a new analysis, with no change of the Canary.
    - {when: "status.phase == 'Failed'", then: failing}
    - {when: "status.phase in ['Waiting', 'WaitingPromotion']", then: waiting}
    # The analysis has a deadline of its own.
    - {when: "status.phase in ['Progressing', 'Promoting', 'Finalising']", then: running}

- groups: [flagger.app]
  kinds: [MetricTemplate, AlertProvider]
  status: optional
