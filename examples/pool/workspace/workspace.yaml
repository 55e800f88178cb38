apiVersion: trimtab.dev/v1alpha1
kind: ServiceDefinition
metadata: {name: workspace}
spec:
  image: nginxinc/nginx-unprivileged:1.28
  port: 8080
  internalPort: 9000
  env: {INSTANCE: "${TRIMTAB_INSTANCE}"}
