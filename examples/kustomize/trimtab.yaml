# One App for each overlay, in a namespace of the same name.
apiVersion: trimtab.dev/v1alpha1
kind: AppSet
metadata: {name: shop}
spec:
  paths: [overlays/*]
  name: shop-{1}
  template: {namespace: "shop-{1}"}
