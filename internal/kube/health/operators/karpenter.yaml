# From sigs.k8s.io/karpenter, pkg/apis/v1. Ready sums up the conditions that matter, and is Unknown while any is.
- groups: [karpenter.sh, karpenter.k8s.aws, karpenter.azure.com]
  kinds: [NodePool, NodeClaim, NodeOverlay, "*NodeClass"]
  checks:
    - {condition: Ready=False|NodeRegistrationHealthy=False, then: failing}
    - {condition: DisruptionReason=True|InstanceTerminating=True, then: progressing}
    - {condition: Ready=True, then: healthy}
