ScaledObject.keda.sh:
  - want: healthy
    status: {conditions: ["Ready=True ScaledObjectReady", "Active=False ScalerNotActive", "Fallback=Unknown", "Paused=Unknown"]}
  - want: paused
    status: {conditions: ["Ready=Unknown", "Paused=True ScaledObjectPaused"]}
  - want: 'progressing: Ready is Unknown'
    status: {conditions: ["Ready=Unknown"]}
  - want: 'failing: no such Deployment'
    status: {conditions: ["Ready=False ScaledObjectCheckFailed no such Deployment"]}
  - want: 'failing: FallbackExists'
    status: {conditions: ["Ready=True", "Fallback=True FallbackExists"]}
  - want: 'failing: PartialTriggerError'
    status: {conditions: ["Ready=Unknown PartialTriggerError"]}

CloudEventSource.eventing.keda.sh:
  - want: healthy
    status: {conditions: ["Active=True CloudEventSourceActive"]}
  - want: progressing
    status: {conditions: ["Active=Unknown"]}
  - want: 'failing: CloudEventSourceFailed'
    status: {conditions: ["Active=False CloudEventSourceFailed"]}
