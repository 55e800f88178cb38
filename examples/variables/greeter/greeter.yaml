apiVersion: trimtab.dev/v1alpha1
kind: ServiceDefinition
metadata:
  name: ${TRIMTAB_APP}
spec:
  image: nginxinc/nginx-unprivileged:1.27
  port: 8080
  replicas: ${REPLICAS}
  env:
    GREETING: ${GREETING:=Hello} from ${TRIMTAB_CLUSTER}
