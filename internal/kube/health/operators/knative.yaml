# From knative.dev/serving, pkg/apis. Its Ready is Unknown while work is under way, and False only after a failure.
- groups: [serving.knative.dev]
  kinds: ["*"]
  checks:
    - {condition: Ready=True, then: healthy}
    - {condition: Ready=False, then: failing}

# From knative.dev/eventing, pkg/apis. Its Ready is also False while a new channel, address or Deployment comes up.
- groups: [eventing.knative.dev, messaging.knative.dev, sources.knative.dev, flows.knative.dev, sinks.knative.dev]
  kinds: ["*"]
  checks:
    - {condition: Ready=True, then: healthy}
    - {condition: Ready=False, reason: "^(NoAddress|nil URL|[Ee]mptyHostname|emptyAddress|WaitingForServiceEndpoints)$", then: progressing}
    - {condition: Ready=False, reason: "(Channels?|Subscriptions|Certificate)NotReady$", then: progressing}
    - {condition: Ready=False, reason: ^(MinimumReplicas|JsonataDeployment)Unavailable$, then: progressing}
    - {condition: Ready=False, then: failing}

# From knative.dev/operator, pkg/apis/operator. Its Ready is False while it waits for its Deployments.
- groups: [operator.knative.dev]
  kinds: [KnativeServing, KnativeEventing]
  checks:
    - {condition: Ready=True, then: healthy}
    # It does not try again until the version changes.
    - {condition: VersionMigrationEligible=False, then: failed}
    - {condition: .*=False, reason: ^Error$, then: failing}
    - {condition: TargetClusterResolved=False, reason: ClusterProfileNotReady, then: progressing}
    - {condition: TargetClusterResolved=False, then: failing}
