apiVersion: v1
kind: ConfigMap
metadata: {name: db}
data:
  checksum: {{ include (print $.Template.BasePath "/secret.yaml") . | sha256sum | quote }}
  roll: {{ uuidv4 | quote }}
  at: {{ now | unixEpoch | quote }}
