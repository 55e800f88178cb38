Certificate.cert-manager.io:
  - want: healthy
    status: {conditions: ["Ready=True Ready"]}
  - want: 'progressing: Renewing'
    status: {conditions: ["Ready=True Ready", "Issuing=True Renewing"]}
  - want: 'progressing: DoesNotExist'
    status: {conditions: ["Ready=False DoesNotExist"]}
  - want: 'progressing: observed generation 1'
    metadata: {generation: 2}
    status: {conditions: [{type: Ready, status: "True", observedGeneration: 1}]}
  - want: 'failing: rate limited'
    status: {conditions: ["Ready=False DoesNotExist", "Issuing=False Failed rate limited"]}
  - want: 'failing: Expired'
    status: {conditions: ["Ready=False Expired"]}

CertificateRequest.cert-manager.io:
  - want: healthy
    status: {conditions: ["Approved=True", "Ready=True Issued"]}
  - want: 'progressing: Pending'
    status: {conditions: ["Ready=False Pending"]}
  - want: 'failed: by policy'
    status: {conditions: ["Denied=True Denied by policy"]}
  - want: 'failed: Failed'
    status: {conditions: ["Ready=False Failed"]}

ClusterIssuer.cert-manager.io:
  - want: healthy
    status: {conditions: ["Ready=True KeyPairVerified"]}
  - want: silent
    spec: {}
  - want: 'failing: ErrGetKeyPair'
    status: {conditions: ["Ready=False ErrGetKeyPair"]}

CertificateRequestPolicy.policy.cert-manager.io:
  - want: healthy
    status: {conditions: [{type: Ready, status: "True", reason: Ready, observedGeneration: 1}]}
  - want: 'progressing: observed generation 1'
    metadata: {generation: 2}
    status: {conditions: [{type: Ready, status: "False", reason: NotReady, observedGeneration: 1}]}
  - want: 'failing: NotReady: its plugin has no key'
    status: {conditions: [{type: Ready, status: "False", reason: NotReady, message: its plugin has no key, observedGeneration: 1}]}

Bundle.trust.cert-manager.io:
  - want: healthy
    status: {conditions: [{type: Synced, status: "True", reason: Synced, observedGeneration: 1}]}
  - want: 'progressing: observed generation 1'
    metadata: {generation: 2}
    status: {conditions: [{type: Synced, status: "True", reason: Synced, observedGeneration: 1}]}
  - want: 'failing: SourceNotFound'
    status: {conditions: [{type: Synced, status: "False", reason: SourceNotFound, observedGeneration: 1}]}
  - want: 'failing: SecretTargetsDisabled'
    status: {conditions: [{type: Synced, status: "False", reason: SecretTargetsDisabled, observedGeneration: 1}]}
