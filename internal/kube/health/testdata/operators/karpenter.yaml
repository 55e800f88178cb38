NodePool.karpenter.sh:
  - want: healthy
    status: {conditions: ["Ready=True", "NodeRegistrationHealthy=Unknown AwaitingReconciliation"]}
  - want: 'failing: NodeClassReady=False'
    status: {conditions: ["Ready=False UnhealthyDependents NodeClassReady=False"]}

EC2NodeClass.karpenter.k8s.aws:
  - want: 'progressing: ReconcilingDependents'
    status: {conditions: ["Ready=Unknown ReconcilingDependents"]}

NodeClaim.karpenter.sh:
  - want: 'progressing: Drifted'
    status: {conditions: ["Ready=True", "DisruptionReason=True Drifted"]}
