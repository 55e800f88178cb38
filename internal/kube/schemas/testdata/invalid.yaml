# The server refuses each object, and Check finds the one fault. A widget has fields for the spec of a valid Widget.
items:
- object: {apiVersion: batch/v1beta1, kind: CronJob}
  fault: apiVersion batch/v1beta1 of CronJob was removed in Kubernetes 1.25; use batch/v1
- object: {apiVersion: apps/v1, kind: Deploymnet}
  fault: kind Deploymnet does not exist in apps/v1
- object: {apiVersion: apps/v1, kind: Deployment}
  fault: spec is required
- object: {apiVersion: v1, kind: ConfigMap, Data: {}}
  fault: Data is not a field of a ConfigMap
- object: {apiVersion: v1, kind: ConfigMap, data: {a: yes}}
  fault: data.a must be a string, not a boolean; put it in quotes
- object: {apiVersion: v1, kind: ConfigMap, metadata: {finalizers: [a/b, a/b]}}
  fault: metadata.finalizers[1] is the same as item 0; remove one of them
- object: {apiVersion: v1, kind: Secret, data: {a: hunter2}}
  fault: data.a must be a string in base64
- object: {apiVersion: v1, kind: ResourceQuota, spec: {hard: {memory: 1GB}}}
  fault: spec.hard.memory must be a quantity such as 250m or 1Gi
- object: {apiVersion: v1, kind: Service, spec: {ports: {port: 80}}}
  fault: spec.ports must be a list, not a mapping
- object: {apiVersion: v1, kind: Service, spec: {ports: [{port: "80"}]}}
  fault: spec.ports[0].port must be an integer, not a string
- object: {apiVersion: v1, kind: Service, spec: {ports: [{port: 80, targetPort: 1.5}]}}
  fault: spec.ports[0].targetPort must be an integer or a string, not a fraction
- object: {apiVersion: v1, kind: Service, spec: {ports: [{name: a, port: 80}, {name: b, port: 80, protocol: TCP}]}}
  fault: spec.ports[1] has the same port and protocol as item 0; remove one of them
- object: {apiVersion: apiregistration.k8s.io/v1, kind: APIService, metadata: {name: v1.a.example.com}, spec: {group: a.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, port: 1}}
  fault: spec.port is not a field of an APIService
- object: {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.example.com}, spec: {group: example.com, scope: Cluster, names: {kind: A, plural: as}, versions: [{name: v1, storage: true, schema: {openAPIV3Schema: {type: object, requires: [a]}}}]}}
  fault: spec.versions[0].schema.openAPIV3Schema.requires is not a field of a CustomResourceDefinition
- object: {apiVersion: example.com/v1beta1, kind: Widget}
  fault: the CustomResourceDefinition of Widget does not serve apiVersion example.com/v1beta1; use v1
- object: {apiVersion: example.com/v1, kind: Widget}
  fault: spec is required
- object: {apiVersion: example.com/v1, kind: Widget, metadata: {name: far-too-long}, spec: {size: 1}}
  fault: metadata.name must have at most 10 characters
- object: {apiVersion: example.com/v1, kind: Gadget, metadata: {lables: {}}}
  fault: metadata.lables is not a field of a Gadget
- object: {apiVersion: example.com/v2, kind: Gadget, spec: {}}
  fault: spec is not a field of a Gadget
- widget: {sise: 1}
  fault: spec.sise is not a field of a Widget
- widget: {size: null}
  fault: spec.size is required
- widget: {size: 0}
  fault: spec.size must be at least 1
- widget: {size: 11}
  fault: spec.size must be at most 10
- widget: {ratio: 0}
  fault: spec.ratio must be more than 0
- widget: {ratio: 1}
  fault: spec.ratio must be less than 1
- widget: {even: 3}
  fault: spec.even must be a multiple of 2
- widget: {mode: other}
  fault: spec.mode must be "fast" or "slow"
- widget: {name: A1}
  fault: spec.name must match the pattern ^[a-zé]+$
- widget: {name: a}
  fault: spec.name must have at least 2 characters
- widget: {port: 0.5}
  fault: spec.port must be an integer or a string, not a fraction
- widget: {tags: []}
  fault: spec.tags must have at least 1 item
- widget: {tags: [a, a]}
  fault: spec.tags[1] is the same as item 0; remove one of them
- widget: {limits: {a: b}}
  fault: spec.limits.a must be an integer, not a string
- widget: {limits: {a: 1, b: 2}}
  fault: spec.limits must have at most 1 field
- widget: {ports: [{port: 1}, {port: 1, protocol: TCP}]}
  fault: spec.ports[1] has the same port and protocol as item 0; remove one of them
- widget: {optional: {}}
  fault: spec.optional.value is required
- widget: {values: {known: {count: a}}}
  fault: spec.values.known.count must be an integer, not a string
- widget: {resource: {apiVersion: v1}}
  fault: spec.resource.kind is required
- widget: {resource: {apiVersion: v1, kind: A, metadata: {lables: {}}}}
  fault: spec.resource.metadata.lables is not a field of a Widget
- widget: {template: {apiVersion: v1, kind: A, other: a}}
  fault: spec.template.other is not a field of a Widget
- widget: {source: {}}
  fault: spec.source fits none of the alternatives that its schema allows
- widget: {source: {git: a, oci: a}}
  fault: spec.source fits 2 alternatives of its schema, which allows only one at a time
- widget: {user: root}
  fault: spec.user has a value that its schema rules out
- widget: {user: r}
  fault: spec.user must have at least 2 characters
- widget: {user: tom}
  fault: spec.user fits none of the alternatives that its schema allows
