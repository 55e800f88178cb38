# From istio.io/api, meta/v1alpha1 and analysis/v1alpha1. By default, istiod writes no status.
- groups: [networking.istio.io, security.istio.io, telemetry.istio.io, extensions.istio.io]
  kinds: ["*"]
  status: optional
  checks:
    - when: status.validationMessages.exists(m, m.level == 'ERROR')
      then: failing
      message: "'its analysis has found the error ' + status.validationMessages.filter(m, m.?level.orValue('') == 'ERROR')[0].type.code"
    - {condition: Healthy=False|.*Accepted=False, then: failing}
    - {condition: Reconciled=(False|Unknown), then: progressing}
    - {then: healthy}

- groups: [install.istio.io]
  kinds: [IstioOperator]
  checks:
    - {when: "status.status == 'HEALTHY'", then: healthy}
    - {when: "status.status in ['ERROR', 'ACTION_REQUIRED']", then: failing, message: "status.status + ': ' + status.?message.orValue('see its componentStatus')"}
