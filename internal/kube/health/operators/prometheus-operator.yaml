# From github.com/prometheus-operator/prometheus-operator, pkg/apis/monitoring.
- groups: [monitoring.coreos.com]
  kinds: [Prometheus, PrometheusAgent, Alertmanager, ThanosRuler]
  checks:
    - {when: spec.paused, then: paused}
    - {condition: Reconciled=False, then: failing}
    # The message quotes the pods' own reasons.
    - condition: Available=(False|Degraded)
      when: status.conditions.exists(c, c.message.matches('nodes are available|BackOff|back-off|ErrImage'))
      then: failing
    # Every start and every rolling update goes through these.
    - {condition: Available=(False|Degraded), reason: NoPodReady|SomePodsNotReady|StatefulSetNotFound, then: progressing}
    - {condition: Available=(False|Degraded), then: failing}
    - when: status.updatedReplicas < status.replicas
      then: progressing
      message: "string(status.updatedReplicas) + ' of ' + string(status.replicas) + ' pods are updated'"
    - {condition: Available=True, then: healthy}

# These have a status only behind a feature gate.
- groups: [monitoring.coreos.com]
  kinds: [ServiceMonitor, PodMonitor, Probe, ScrapeConfig, PrometheusRule, AlertmanagerConfig]
  status: optional
  conditions: [bindings]
  checks:
    - {condition: Accepted=False, then: failing}
    - {condition: Accepted=True, then: healthy}
