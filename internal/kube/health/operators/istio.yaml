# From istio.io/api, meta/v1alpha1 and analysis/v1alpha1. By default, istiod writes no status.
- groups: [networking.istio.io, security.istio.io, telemetry.istio.io, extensions.istio.io]
  kinds: ["*"]
  status: optional
  checks:
    - when: status.validationMessages.exists(m, m.level == 'ERROR')
      then: failing
      message: "'its analysis has found the error ' + status.validationMessages.filter(m, m.?level.orValue('') == 'ERROR')[0].type.code"
    - {condition: Healthy=False|.*Accepted=False|istio.io/WaypointBound=False|istio.io/WaypointMissing=True, then: failing}
    - {condition: Reconciled=(False|Unknown), then: progressing}
    - {then: healthy}

# From istio.io/api, operator/v1alpha1. Its controller was last in Istio 1.23.
- groups: [install.istio.io]
  kinds: [IstioOperator]
  checks:
    - {when: "status.status == 'HEALTHY'", then: healthy}
    - when: status.status == 'ERROR' && status.componentStatus.exists(name, status.componentStatus[name].error != '')
      then: failing
      message: >-
        status.componentStatus.filter(name, has(status.componentStatus[name].error))
          .map(name, name + ': ' + status.componentStatus[name].error)[0]
    - when: status.status in ['ERROR', 'ACTION_REQUIRED']
      then: failing
      message: "'status is ' + status.status + status.?message.optMap(m, ': ' + m).orValue('')"
    - {then: progressing, message: "'status is ' + status.status"}
