apiVersion: apps/v1
kind: Deployment
metadata:
  name: trimtab
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: trimtab}
  template:
    metadata:
      labels: {app.kubernetes.io/name: trimtab}
    spec:
      serviceAccountName: trimtab
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: trimtab}
      containers:
        - name: trimtab
          image: trimtab
          args: [run, --config=/etc/trimtab, --log-format=json]
          env:
            - {name: XDG_CACHE_HOME, value: /var/cache}
          ports:
            - {name: http, containerPort: 8470}
            - {name: health, containerPort: 8471}
          # On a busy node, the default of one second would restart a daemon that is only slow.
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            timeoutSeconds: 5
          # The limit leaves room for one render that meets render.memory.
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/trimtab, readOnly: true}
            - {name: credentials, mountPath: /run/trimtab, readOnly: true}
            - {name: cache, mountPath: /var/cache/trimtab}
      volumes:
        - name: config
          configMap: {name: trimtab-config}
        # kubectl -n trimtab-system create secret generic trimtab-credentials --from-file=token \
        #   --from-literal=api-token="$(openssl rand -hex 20)"
        - name: credentials
          secret: {secretName: trimtab-credentials, optional: true}
        - name: cache
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: trimtab
spec:
  selector: {app.kubernetes.io/name: trimtab}
  ports:
    - {name: http, port: 8470, targetPort: http}
