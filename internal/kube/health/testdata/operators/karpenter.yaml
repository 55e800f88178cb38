NodePool.karpenter.sh:
  - want: healthy
    status: {conditions: ["NodeClassReady=True", "NodeRegistrationHealthy=Unknown AwaitingReconciliation", "Ready=True"]}
  - want: 'progressing: NodeClassReadinessUnknown'
    status: {conditions: ["NodeClassReady=False NodeClassReadinessUnknown", "Ready=False UnhealthyDependents NodeClassReady=False"]}
  - want: 'failing: NodeClassNotFound'
    status: {conditions: ["NodeClassReady=False NodeClassNotFound", "Ready=False UnhealthyDependents NodeClassReady=False"]}
  - want: 'failing: RegistrationFailed'
    status: {conditions: ["NodeClassReady=True", "NodeRegistrationHealthy=False RegistrationFailed", "Ready=True"]}

EC2NodeClass.karpenter.k8s.aws:
  - want: healthy
    status: {conditions: ["AMIsReady=True", "SubnetsReady=True", "ValidationSucceeded=True", "Ready=True"]}
  - want: 'progressing: AwaitingReconciliation'
    status: {conditions: ["AMIsReady=Unknown AwaitingReconciliation", "ValidationSucceeded=Unknown DependenciesNotReady", "Ready=Unknown ReconcilingDependents"]}
  - want: 'failing: SubnetsNotFound'
    status: {conditions: ["ValidationSucceeded=False DependenciesNotReady", "SubnetsReady=False SubnetsNotFound", "Ready=False UnhealthyDependents"]}
  - want: 'failing: TagValidationFailed'
    status: {conditions: ["SubnetsReady=True", "ValidationSucceeded=False TagValidationFailed", "Ready=False UnhealthyDependents"]}

AKSNodeClass.karpenter.azure.com:
  - want: healthy
    status: {conditions: ["ImagesReady=True", "KubernetesVersionReady=True", "Ready=True"]}
  - want: 'progressing: KubernetesUpgrade'
    status: {conditions: ["KubernetesVersionReady=True", "ImagesReady=False KubernetesUpgrade", "Ready=False UnhealthyDependents"]}
  - want: 'failing: ImagesNotFound'
    status: {conditions: ["KubernetesVersionReady=True", "ImagesReady=False ImagesNotFound", "Ready=False UnhealthyDependents"]}

NodeClaim.karpenter.sh:
  - want: 'progressing: AwaitingReconciliation'
    status: {conditions: ["Launched=Unknown AwaitingReconciliation", "Ready=Unknown ReconcilingDependents"]}
  - want: 'failing: LaunchFailed'
    status: {conditions: ["Launched=Unknown LaunchFailed", "Ready=Unknown ReconcilingDependents"]}
  - want: 'progressing: Drifted'
    status: {conditions: ["Launched=True", "DisruptionReason=True Drifted", "Ready=True"]}
