apiVersion: trimtab.dev/v1alpha1
kind: App
metadata: {name: greeter}
spec:
  path: greeter
  vars: {REPLICAS: "2"}
  # Create this ConfigMap with a key GREETING, and the App is rendered again.
  varsFrom: [{kind: ConfigMap, name: greeter-settings, optional: true}]
  images: [{name: nginxinc/nginx-unprivileged, newTag: "1.28"}]
