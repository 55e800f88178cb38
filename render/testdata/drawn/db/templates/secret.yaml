apiVersion: v1
kind: Secret
metadata: {name: db}
stringData:
  password: {{ randAlphaNum 16 | quote }}
  token: {{ include "token" . }}
  {{- range $user := list "ann" "bob" }}
  {{ $user }}: {{ htpasswd $user (randAlpha 8) | quote }}
  {{- end }}
