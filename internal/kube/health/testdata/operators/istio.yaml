VirtualService.networking.istio.io:
  - want: healthy
    spec: {}
  - want: healthy
    status: {validationMessages: [{level: WARNING, type: {code: IST0130}}]}
  - want: 'progressing: 1/2 proxies'
    status: {conditions: ["Reconciled=False - 1/2 proxies up to date"]}
  - want: 'failing: IST0101'
    status: {validationMessages: [{level: WARNING, type: {code: IST0130}}, {level: ERROR, type: {code: IST0101}}]}

AuthorizationPolicy.security.istio.io:
  - want: 'failing: TargetNotFound'
    status: {conditions: ["WaypointAccepted=False TargetNotFound"]}

IstioOperator.install.istio.io:
  - want: healthy
    status: {status: HEALTHY}
  - want: progressing
    status: {status: RECONCILING}
  - want: 'failing: ERROR'
    status: {status: ERROR}
