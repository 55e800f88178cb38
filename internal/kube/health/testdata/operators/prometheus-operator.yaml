Prometheus.monitoring.coreos.com:
  - want: healthy
    status: {replicas: 2, updatedReplicas: 2, conditions: ["Available=True", "Reconciled=True"]}
  - want: paused
    spec: {paused: true}
  - want: 'progressing: 1 of 2'
    status: {replicas: 2, updatedReplicas: 1, conditions: ["Available=True"]}
  - want: 'progressing: SomePodsNotReady'
    status: {conditions: ["Available=Degraded SomePodsNotReady"]}
  - want: 'failing: 0/3 nodes'
    status: {conditions: ["Available=False NoPodReady pod p-0: 0/3 nodes are available"]}
  - want: 'failing: Available is False'
    status: {conditions: ["Available=False"]}
  - want: 'failing: bad config'
    status: {conditions: ["Available=True", "Reconciled=False ReconciliationFailed bad config"]}

ServiceMonitor.monitoring.coreos.com:
  - want: healthy
    spec: {}
  - want: healthy
    status: {bindings: [{name: main, conditions: ["Accepted=True"]}]}
  - want: progressing
    status: {bindings: [{name: main, conditions: ["Accepted=Unknown"]}]}
  - want: 'failing: bindings[main]: InvalidConfiguration'
    status: {bindings: [{name: main, conditions: ["Accepted=False InvalidConfiguration"]}]}
