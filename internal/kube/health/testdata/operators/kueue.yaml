ClusterQueue.kueue.x-k8s.io:
  - want: healthy
    status: {pendingWorkloads: 9, conditions: ["Active=True Ready"]}
  - want: paused
    spec: {stopPolicy: Hold}
    status: {conditions: ["Active=False Stopped"]}
  - want: silent
    spec: {}
  - want: 'failing: FlavorNotFound'
    status: {conditions: ["Active=False FlavorNotFound"]}

Workload.kueue.x-k8s.io:
  - want: healthy
    status: {conditions: ["Finished=True Succeeded"]}
  - want: paused
    spec: {active: false}
  - want: 'running: Pending'
    status: {conditions: ["QuotaReserved=False Pending"]}
  - want: 'failed: Failed'
    status: {conditions: ["Finished=True Failed"]}
  - want: 'unknown: OwnerNotFound'
    status: {conditions: ["Finished=True OwnerNotFound"]}
