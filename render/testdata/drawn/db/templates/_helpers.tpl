{{ define "token" }}{{ randAlpha 12 }}{{ end }}
