# From sigs.k8s.io/cluster-api, api. In v1beta1, conditions have a severity, and Ready
# sums them up. In v1beta2, Available does, and others say what is under way.
- groups: ["*cluster.x-k8s.io"]
  kinds: ["*Template", "*Identity", ClusterResourceSetBinding, MachineDrainRule]
  status: optional

- groups: [cluster.x-k8s.io, addons.cluster.x-k8s.io]
  kinds: [ClusterClass, MachineHealthCheck, ClusterResourceSet]
  checks:
    - {condition: Paused=True, then: paused}
    - {condition: (VariablesReady|VariablesReconciled|RemediationAllowed|ResourcesApplied)=False, then: failing}
    - when: status.?currentHealthy.orValue(0) < status.expectedMachines
      then: progressing
      message: "string(status.?currentHealthy.orValue(0)) + ' of ' + string(status.expectedMachines) + ' machines are healthy'"
    - {condition: .*=Unknown, then: progressing}
    # A ClusterResourceSet that selects no cluster has no condition.
    - {then: healthy}

# Clusters, machines and their sets, control planes, and the providers' counterparts of them.
- groups: [cluster.x-k8s.io, controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io, bootstrap.cluster.x-k8s.io]
  kinds: ["*"]
  checks:
    - {when: "spec.paused || 'cluster.x-k8s.io/paused' in self.metadata.annotations", then: paused}
    - {condition: Paused=True, then: paused}
    - {when: "has(status.failureMessage) || has(status.failureReason) || status.phase == 'Failed'", then: failed}
    - {condition: (Ready|Available|TopologyReconciled)=False, reason: Failed|InternalError, then: failing}
    - {condition: Ready=False, when: "status.conditions.exists(c, c.type == 'Ready' && c.severity == 'Error')", then: failing}
    - {condition: (RollingOut|ScalingUp|ScalingDown|Remediating|.*Updating|.*Creating|Deleting)=True, then: progressing}
    - {condition: (Ready|Available|TopologyReconciled)=(False|Unknown), then: progressing}
    - {when: "!(status.phase in ['Running', 'Provisioned']) || self.kind == 'Machine' && status.phase != 'Running'", then: progressing}
    - when: status.updatedReplicas < status.replicas || status.upToDateReplicas < status.replicas
      then: progressing
      message: "'not all of its machines are up to date'"
    - {condition: (Ready|Available)=True, then: healthy}
    - {then: usual}
