# From knative.dev/serving, pkg/apis. Knative's Ready is Unknown while work is under way, and False only after a failure.
- groups: [serving.knative.dev, eventing.knative.dev, messaging.knative.dev, sources.knative.dev, flows.knative.dev, sinks.knative.dev]
  kinds: ["*"]
  checks:
    - {condition: Ready=True, then: healthy}
    - {condition: Ready=False, then: failing}

# The operator's Ready is False while it waits for its Deployments.
- groups: [operator.knative.dev]
  kinds: [KnativeServing, KnativeEventing]
  checks:
    - {condition: Ready=True, then: healthy}
    - {condition: .*=False, reason: Error, then: failing}
