# From sigs.k8s.io/kueue, apis/kueue.
- groups: [kueue.x-k8s.io]
  kinds: [ClusterQueue, LocalQueue, AdmissionCheck, MultiKueueCluster]
  checks:
    - {when: "spec.stopPolicy in ['Hold', 'HoldAndDrain']", then: paused}
    - {condition: Active=True, then: healthy}
    - {condition: Active=False, then: failing}

- groups: [kueue.x-k8s.io]
  kinds: [Workload]
  checks:
    - {condition: Finished=True, reason: Failed, then: failed}
    # Kueue has ended it, and its job has not.
    - {condition: Finished=True, reason: OutOfSync|OwnerNotFound, then: unknown}
    - {condition: Finished=True, then: healthy}
    - {when: "!spec.active", then: paused}
    - {condition: QuotaReserved=False|Admitted=True, then: running}

- groups: [kueue.x-k8s.io]
  kinds: [ResourceFlavor, Cohort, Topology, WorkloadPriorityClass, ProvisioningRequestConfig, MultiKueueConfig]
  status: optional
