Cluster.cluster.x-k8s.io:
  - want: healthy
    status: {phase: Provisioned, conditions: ["Available=True", "RollingOut=False NotRollingOut", "Paused=False NotPaused"]}
  - want: paused
    spec: {paused: true}
    status: {phase: Provisioning}
  - want: 'progressing: Provisioning'
    status: {phase: Provisioning}
  - want: 'progressing: WaitingForControlPlane'
    status: {phase: Provisioned, conditions: ["Ready=False WaitingForControlPlane"]}
  - want: 'progressing: RollingOut'
    status: {phase: Provisioned, conditions: ["Available=True", "RollingOut=True RollingOut"]}
  - want: 'failing: TopologyReconcileFailed'
    status: {phase: Provisioned, conditions: ["TopologyReconciled=False TopologyReconcileFailed"]}
  - want: 'failing: NoQuota'
    status: {conditions: [{type: Ready, status: "False", severity: Error, reason: NoQuota}]}
  - want: 'failed: no such network'
    status: {phase: Failed, failureMessage: no such network}

MachineDeployment.cluster.x-k8s.io:
  - want: paused
    status: {conditions: ["Paused=True Paused"]}
  - want: 'progressing: up to date'
    status: {phase: Running, replicas: 3, updatedReplicas: 2, conditions: ["Ready=True"]}

DockerCluster.infrastructure.cluster.x-k8s.io:
  - want: healthy
    status: {ready: true}
  - want: 'progressing: ready is false'
    status: {ready: false}

MachineHealthCheck.cluster.x-k8s.io:
  - want: healthy
    status: {expectedMachines: 3, currentHealthy: 3, conditions: ["RemediationAllowed=True"]}
  - want: paused
    status: {conditions: ["Paused=True Paused"]}
  - want: 'progressing: 0 of 3'
    status: {expectedMachines: 3}
  - want: 'failing: TooManyUnhealthy'
    status: {conditions: ["RemediationAllowed=False TooManyUnhealthy"]}

ClusterClass.cluster.x-k8s.io:
  - want: progressing
    status: {conditions: ["VariablesReady=Unknown"]}
