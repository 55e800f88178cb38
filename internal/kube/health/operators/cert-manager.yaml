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

- groups: [cert-manager.io, trust.cert-manager.io, policy.cert-manager.io]
  kinds: [Issuer, ClusterIssuer, Bundle, CertificateRequestPolicy]
  checks:
    - {condition: (Ready|Synced)=False, then: failing}
    - {condition: (Ready|Synced)=True, then: healthy}
