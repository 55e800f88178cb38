# From sigs.k8s.io/gateway-api, apis/v1.
- groups: [gateway.networking.k8s.io]
  kinds: [GatewayClass]
  checks:
    - {condition: Accepted=False, reason: Pending|Waiting, then: progressing}
    - {condition: Accepted=False, then: failing}
    - {condition: Accepted=True, then: healthy}

- groups: [gateway.networking.k8s.io, gateway.networking.x-k8s.io]
  kinds: [Gateway, ListenerSet, XListenerSet]
  conditions: [listeners]
  checks:
    - {condition: (Accepted|ResolvedRefs)=False, reason: Pending|NotReconciled, then: progressing}
    - {condition: (Accepted|ResolvedRefs)=False|Conflicted=True, then: failing}
    - {condition: Programmed=False, reason: Invalid|AddressNotUsable, then: failing}
    - {condition: Programmed=False|(Accepted|Programmed)=Unknown, then: progressing}
    - {condition: Programmed=True, then: healthy}

- groups: [gateway.networking.k8s.io, gateway.networking.x-k8s.io]
  kinds: [HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute, BackendTLSPolicy, XBackendTrafficPolicy]
  conditions: [parents, ancestors]
  checks:
    - {condition: (Accepted|ResolvedRefs)=False, reason: Pending, then: progressing}
    - {condition: (Accepted|ResolvedRefs)=False|PartiallyInvalid=True, then: failing}
    - {condition: Programmed=False, reason: Invalid, then: failing}
    - {condition: Programmed=False|(Accepted|ResolvedRefs|Programmed)=Unknown, then: progressing}
    - when: size(unanswered) > 0
      then: progressing
      message: "'no controller has answered for its parent ' + unanswered[0]"
    - {condition: Accepted=True, then: healthy}
