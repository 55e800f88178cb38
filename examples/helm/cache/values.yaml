tag: "8.0"
memory: 64Mi
