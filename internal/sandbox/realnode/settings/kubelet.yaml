apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /var/lib/kubelet/volume-plugins
healthzPort: 0
authentication:
  anonymous: {enabled: false}
  x509: {clientCAFile: /run/sandbox/shared/ca.crt}

# The node has no cgroup, disk or firewall of its own to manage.
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
failSwapOn: false
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
evictionHard: {memory.available: "0%"}

# An image that is dropped could not be pulled again.
imageGCHighThresholdPercent: 100

# Nothing answers there, so a look-up fails at once. With no address, each pod would get warnings.
clusterDNS: [10.88.0.1]
clusterDomain: cluster.local
resolvConf: ""

# A changed ConfigMap or Secret reaches its pods in seconds, in place of a minute.
syncFrequency: 3s
