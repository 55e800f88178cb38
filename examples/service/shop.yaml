apiVersion: trimtab.dev/v1alpha1
kind: ServiceDefinition
metadata: {name: shop}
spec:
  image: nginxinc/nginx-unprivileged:1.27
  port: 8080
  replicas: 2
  healthPath: /
  config: {files: [shop.conf], mountPath: /etc/nginx/conf.d}
  host: shop.example.com
