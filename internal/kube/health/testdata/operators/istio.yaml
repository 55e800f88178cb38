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

ServiceEntry.networking.istio.io:
  - want: healthy
    status: {conditions: ["istio.io/WaypointBound=True WaypointAccepted"]}
  - want: 'failing: WaypointIsNotReady'
    status: {conditions: ["istio.io/WaypointBound=False WaypointIsNotReady"]}
  - want: 'failing: NoWaypointForWildcardService'
    status: {conditions: ["istio.io/WaypointMissing=True NoWaypointForWildcardService"]}

IstioOperator.install.istio.io:
  - want: healthy
    status: {status: HEALTHY, componentStatus: {Base: {status: HEALTHY}, Pilot: {status: HEALTHY}}}
  - want: 'progressing: status is RECONCILING'
    status: {status: RECONCILING, componentStatus: {Base: {status: RECONCILING}, Pilot: {status: RECONCILING}}}
  - want: 'failing: Pilot: istiod is not ready'
    status: {status: ERROR, componentStatus: {Base: {status: HEALTHY}, Pilot: {status: ERROR, error: istiod is not ready}}}
  - want: 'failing: ACTION_REQUIRED: proxies still use it'
    status: {status: ACTION_REQUIRED, message: proxies still use it}
