# trimtab run examples/pool, then: trimtab claim workspace "$USER"
apiVersion: trimtab.dev/v1alpha1
kind: Pool
metadata: {name: workspace}
spec:
  path: workspace
  minIdle: 2
  max: 10
  claimTTL: 8h
  vars: {}
