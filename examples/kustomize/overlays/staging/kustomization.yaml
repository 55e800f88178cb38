resources: [../../base]
configMapGenerator:
  - name: shop
    behavior: merge
    literals: [LOG_LEVEL=debug]
images:
  - {name: nginx, newTag: "1.28"}
