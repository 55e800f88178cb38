GatewayClass.gateway.networking.k8s.io:
  - want: healthy
    status: {conditions: ["Accepted=True Accepted"]}
  - want: 'progressing: Pending'
    status: {conditions: ["Accepted=Unknown Pending"]}
  - want: 'progressing: Waiting'
    status: {conditions: ["Accepted=False Waiting"]}
  - want: 'failing: InvalidParameters'
    status: {conditions: ["Accepted=False InvalidParameters"]}

Gateway.gateway.networking.k8s.io:
  - want: healthy
    status: {conditions: ["Accepted=True", "Programmed=True"], listeners: [{name: http, conditions: ["Conflicted=False", "Programmed=True"]}]}
  - want: 'progressing: NotReconciled'
    status: {conditions: ["Accepted=False NotReconciled"]}
  - want: 'progressing: AddressNotAssigned'
    status: {conditions: ["Accepted=True", "Programmed=False AddressNotAssigned"]}
  - want: 'failing: UnsupportedAddress'
    status: {conditions: ["Accepted=False UnsupportedAddress"]}
  - want: 'failing: AddressNotUsable'
    status: {conditions: ["Accepted=True", "Programmed=False AddressNotUsable"]}
  - want: 'failing: listeners[https]: InvalidCertificateRef'
    status: {conditions: ["Programmed=True"], listeners: [{name: https, conditions: ["ResolvedRefs=False InvalidCertificateRef"]}]}

HTTPRoute.gateway.networking.k8s.io:
  - want: healthy
    spec: {parentRefs: [{name: a}]}
    status: {parents: [{parentRef: {name: a}, conditions: ["Accepted=True", "ResolvedRefs=True"]}]}
  - want: healthy
    spec: {parentRefs: [{name: a}]}
    status: {parents: [{parentRef: {name: gone}, conditions: ["Accepted=False NoMatchingParent"]}, {parentRef: {name: a}, conditions: ["Accepted=True"]}]}
  - want: 'progressing: its parent b'
    spec: {parentRefs: [{name: a}, {name: b}]}
    status: {parents: [{parentRef: {name: a}, conditions: ["Accepted=True"]}]}
  - want: 'progressing: its parent typo/a'
    spec: {parentRefs: [{name: a, namespace: edge}, {name: a, namespace: typo}]}
    status: {parents: [{parentRef: {name: a, namespace: edge}, conditions: ["Accepted=True"]}]}
  - want: 'progressing: its parent a, section https'
    spec: {parentRefs: [{name: a, sectionName: http}, {name: a, sectionName: https}]}
    status: {parents: [{parentRef: {name: a, sectionName: http}, conditions: ["Accepted=True"]}]}
  - want: 'progressing: its parent a, port 81'
    spec: {parentRefs: [{name: a, port: 80}, {name: a, port: 81}]}
    status: {parents: [{parentRef: {name: a, port: 80}, conditions: ["Accepted=True"]}]}
  - want: 'progressing: its parent a'
    spec: {parentRefs: [{name: a}, {name: a, kind: Service}]}
    status: {parents: [{parentRef: {name: a}, conditions: ["Accepted=True"]}]}
  - want: 'progressing: its parent b'
    spec: {parentRefs: [{name: a}, {name: b}]}
    status: {parents: [{parentRef: {name: a}, conditions: ["Accepted=True"]}, {parentRef: {name: b}, conditions: ["ResolvedRefs=True"]}]}
  - want: healthy
    metadata: {namespace: shop}
    spec: {parentRefs: [{name: a}]}
    status: {parents: [{parentRef: {name: a, namespace: typo}, conditions: ["Accepted=False"]}, {parentRef: {name: a, namespace: shop, kind: Gateway}, conditions: ["Accepted=True"]}]}
  - want: 'failing: BackendNotFound'
    spec: {parentRefs: [{name: a}]}
    status: {parents: [{parentRef: {}, conditions: ["ResolvedRefs=False BackendNotFound"]}]}
  - want: 'progressing: Pending'
    status: {parents: [{parentRef: {name: a}, conditions: ["Accepted=False Pending"]}]}
  - want: 'progressing: Pending'
    status: {parents: [{parentRef: {name: a}, conditions: ["Accepted=Unknown Pending"]}]}
  - want: 'progressing: parents[b]: its controller'
    metadata: {generation: 2}
    status: {parents: [{parentRef: {name: a}, conditions: [{type: Accepted, status: "True", observedGeneration: 2}]}, {parentRef: {name: b}, conditions: [{type: Accepted, status: "True", observedGeneration: 1}]}]}
  - want: 'failing: parents[b]: NotAllowedByListeners'
    status: {parents: [{parentRef: {name: a}, conditions: ["Accepted=True"]}, {parentRef: {name: b}, conditions: ["Accepted=False NotAllowedByListeners"]}]}
  - want: 'failing: BackendNotFound'
    status: {parents: [{parentRef: {name: a}, conditions: ["Accepted=True", "ResolvedRefs=False BackendNotFound"]}]}
  - want: 'failing: Invalid'
    status: {parents: [{parentRef: {name: a}, conditions: ["Accepted=True", "Programmed=False Invalid"]}]}
