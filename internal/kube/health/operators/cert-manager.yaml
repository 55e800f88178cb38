# From github.com/cert-manager/cert-manager, pkg/apis/certmanager/v1.
- groups: [cert-manager.io]
  kinds: [Certificate]
  checks:
    - {condition: Issuing=True, then: progressing}
    - {condition: Issuing=False, reason: Failed|Denied|InvalidRequest, then: failing}
    - {condition: Ready=True, then: healthy}
    # Each of these starts an issuance.
    - {condition: Ready=False, reason: DoesNotExist|MissingData|Mismatch|Changed|Incorrect|Pending|InProgress, then: progressing}
    - {condition: Ready=False, then: failing}

- groups: [cert-manager.io]
  kinds: [CertificateRequest]
  checks:
    - {condition: Denied=True|InvalidRequest=True, then: failed}
    - {condition: Ready=False, reason: Failed|Denied, then: failed}
    - {condition: Ready=True, then: healthy}

# The policy is from github.com/cert-manager/approver-policy, pkg/apis/policy.
- groups: [cert-manager.io, policy.cert-manager.io]
  kinds: [Issuer, ClusterIssuer, CertificateRequestPolicy]
  checks:
    - {condition: Ready=False, then: failing}
    - {condition: Ready=True, then: healthy}

# From github.com/cert-manager/trust-manager, pkg/apis/trust.
- groups: [trust.cert-manager.io]
  kinds: [Bundle]
  checks:
    - {condition: Synced=False, then: failing}
    - {condition: Synced=True, then: healthy}
