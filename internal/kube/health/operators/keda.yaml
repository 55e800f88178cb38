# From github.com/kedacore/keda, apis. Active is false whenever there is nothing to scale for.
- groups: [keda.sh]
  kinds: [ScaledObject, ScaledJob]
  checks:
    - {condition: Paused=True, then: paused}
    - {condition: Ready=False|Fallback=True, then: failing}
    - {condition: Ready=Unknown, reason: PartialTriggerError, then: failing}
    - {condition: Ready=True, then: healthy}

# Their status only lists who uses them.
- groups: [keda.sh]
  kinds: [TriggerAuthentication, ClusterTriggerAuthentication]
  status: optional

- groups: [eventing.keda.sh]
  kinds: [CloudEventSource, ClusterCloudEventSource]
  checks:
    - {condition: Active=True, then: healthy}
    - {condition: Active=False, then: failing}
