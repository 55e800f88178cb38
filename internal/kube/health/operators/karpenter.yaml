# From sigs.k8s.io/karpenter, and from its providers for AWS and Azure, pkg/apis. Ready sums up
# the conditions that matter, but only names them, so the cause is taken from those.
- groups: [karpenter.sh, karpenter.k8s.aws, karpenter.azure.com]
  kinds: [NodePool, NodeClaim, NodeOverlay, EC2NodeClass, AKSNodeClass]
  checks:
    # The first is a pool whose class is still being resolved.
    - {condition: (NodeClass|Images)Ready=False, reason: NodeClassReadinessUnknown|KubernetesUpgrade, then: progressing}
    - {condition: .+Ready=False, then: failing}
    - {condition: (ValidationSucceeded|NodeRegistrationHealthy|Registered|Ready)=False, then: failing}
    # A launch that has failed stays Unknown, with the cloud's reason.
    - {condition: Launched=Unknown, reason: AwaitingReconciliation, then: progressing}
    - {condition: Launched=Unknown, then: failing}
    - {condition: DisruptionReason=True|InstanceTerminating=True, then: progressing}
    - {condition: Ready=True, then: healthy}
