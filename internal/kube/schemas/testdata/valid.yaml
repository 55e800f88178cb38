# The server accepts each of these. The test also breaks each of their fields in several ways.
apiVersion: apps/v1
kind: Deployment
metadata: {labels: {app: a}, finalizers: [example.com/a]}
spec:
  replicas: 1
  strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 0}}
  selector: {matchLabels: {app: a}}
  template:
    metadata: {labels: {app: a}, creationTimestamp: null}
    spec:
      imagePullSecrets: [{name: a}]
      hostAliases: [{ip: 127.0.0.1, hostnames: [a]}]
      tolerations: [{operator: Exists}]
      readinessGates: [{conditionType: a}]
      securityContext: {seccompProfile: {type: RuntimeDefault}, sysctls: [{name: kernel.shm_rmid_forced, value: "0"}]}
      topologySpreadConstraints: [{maxSkew: 1, topologyKey: zone, whenUnsatisfiable: DoNotSchedule}]
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}
          preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, preference: {matchExpressions: [{key: a, operator: Exists}]}}]
        podAffinity:
          preferredDuringSchedulingIgnoredDuringExecution: [{weight: 1, podAffinityTerm: {topologyKey: zone}}]
      containers:
      - name: a
        image: a
        args: [a]
        ports: [{containerPort: 53}, {containerPort: 53, protocol: UDP}]
        resources: {limits: {cpu: 0.5, memory: 1Gi, ephemeral-storage: 1000}}
        livenessProbe: {httpGet: {port: http, httpHeaders: [{name: a, value: b}]}}
        readinessProbe: {tcpSocket: {port: 53}}
        volumeMounts: [{name: a, mountPath: /a}]
        env:
        - {name: A, value: a}
        - {name: B, valueFrom: {configMapKeyRef: {name: a, key: a}}}
        - {name: C, valueFrom: {secretKeyRef: {name: a, key: a}}}
        - {name: D, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}
      volumes:
      - {name: a, configMap: {name: a, items: [{key: a, path: a}]}}
      - {name: b, csi: {driver: a}}
      - {name: c, downwardAPI: {items: [{path: a, fieldRef: {fieldPath: metadata.name}}]}}
      - {name: d, hostPath: {path: /a}}
      - {name: e, nfs: {server: a, path: /a}}
      - {name: f, persistentVolumeClaim: {claimName: a}}
      - {name: g, projected: {sources: [{serviceAccountToken: {path: a}}]}}
      - {name: h, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}}
---
apiVersion: apps/v1
kind: StatefulSet
spec:
  serviceName: a
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}
  volumeClaimTemplates:
  - {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}, status: {phase: Pending}}
---
apiVersion: apps/v1
kind: DaemonSet
spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}
---
apiVersion: apps/v1
kind: ReplicaSet
spec: {selector: {matchLabels: {app: a}}, template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}}
---
apiVersion: batch/v1
kind: Job
spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}
---
apiVersion: batch/v1
kind: CronJob
spec: {schedule: "@daily", suspend: true, jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: a, image: a}]}}}}}
---
{apiVersion: autoscaling/v1, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
---
{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, spec: {maxReplicas: 2, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: a}}}
---
{apiVersion: v1, kind: Service, spec: {ports: [{name: a, port: 80, targetPort: http}]}, status: {loadBalancer: {}}}
---
{apiVersion: v1, kind: Secret, data: {a: "YQ==\n", b: ""}, stringData: {c: a}}
---
{apiVersion: v1, kind: ServiceAccount, secrets: [{name: a}], imagePullSecrets: [{name: a}]}
---
{apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: 10, cpu: " 1e3 "}}}
---
{apiVersion: v1, kind: PersistentVolume, spec: {accessModes: [ReadWriteOnce], capacity: {storage: 1Gi}, csi: {driver: a, volumeHandle: a}}}
---
apiVersion: v1
kind: PersistentVolume
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 1Gi}
  local: {path: /a}
  nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: a, operator: Exists}]}]}}
---
{apiVersion: discovery.k8s.io/v1, kind: EndpointSlice, addressType: FQDN, endpoints: [{addresses: [a.example.com]}]}
---
{apiVersion: networking.k8s.io/v1, kind: Ingress, spec: {rules: [{http: {paths: [{path: /, pathType: Prefix, backend: {service: {name: a, port: {number: 80}}}}]}}]}}
---
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, spec: {podSelector: {}, ingress: [{from: [{ipBlock: {cidr: 127.0.0.0/8}}]}]}}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, handler: a}
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, value: 1}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, provisioner: example.com/a}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: a}, subjects: [{kind: User, name: a}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, roleRef: {kind: ClusterRole, name: a}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: a}}}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
webhooks: [{name: a.example.com, sideEffects: None, admissionReviewVersions: [v1], clientConfig: {service: {namespace: a, name: a}}}]
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.other.example.com}
spec: {group: other.example.com, version: v1, groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: a, name: a, port: 443}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: things.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Thing, plural: things}
  versions:
  - name: v1
    served: true
    storage: true
    additionalPrinterColumns: [{name: a, type: string, jsonPath: .a}]
    schema:
      openAPIV3Schema:
        type: object
        x-kubernetes-validations: [{rule: "true"}]
        properties:
          a: {type: string, default: a, enum: [a]}
          b: {type: array, items: {type: number, minimum: 0.5}}
          c: {type: object, additionalProperties: true}
---
apiVersion: example.com/v1
kind: Widget
metadata: {labels: {a: b}, finalizers: [example.com/a]}
spec:
  size: 10
  ratio: 0.5
  even: 4
  tenths: 0.3
  mode: slow
  level: 1
  name: éééé
  port: 5%
  tags: [a]
  limits: {a: 1}
  ports: [{port: 53}, {port: 53, protocol: UDP}]
  optional: {value: null}
  bare: {a: {b: c}}
  anything: [{a: b}]
  values: {a: b, known: {count: 1}}
  resource: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: b}}
  template: {apiVersion: v1, kind: Other, metadata: {name: a}, data: a}
  source: {git: a}
  address: 127.0.0.1
  host: a
  user: sam
status: {ready: true}
---
{apiVersion: example.com/v1, kind: Widget, spec: {size: 1.0, mode: null, name: null, level: 2.5, port: 80, source: {git: null, oci: a}}}
---
{apiVersion: example.com/v1, kind: Gadget, metadata: {labels: {a: b}}, spec: {a: b}}
---
{apiVersion: example.com/v2, kind: Gadget}
