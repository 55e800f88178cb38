package schemas

import "maps"

// This file has what the client libraries do not say about Kubernetes' own kinds.
// The tables are functions, so that none is built when the program starts.

// linkedRelease is the minor version of k8s.io/api.
const linkedRelease = 37

// removal says in which release some kinds, which spaces separate, lost a version.
type removal struct {
	release           int
	apiVersion, kinds string
}

// removals lists those that the libraries have dropped, or keep without a date.
func removals() []removal {
	return []removal{
		{16, "extensions/v1beta1", "PodSecurityPolicy"},
		{20, "settings.k8s.io/v1alpha1", "PodPreset"},
		{21, "batch/v2alpha1", "CronJob"},
		{22, "apiextensions.k8s.io/v1beta1", "CustomResourceDefinition"},
		{22, "apiregistration.k8s.io/v1beta1", "APIService"},
		{23, "rbac.authorization.k8s.io/v1alpha1", "ClusterRole ClusterRoleBinding Role RoleBinding"},
		{23, "scheduling.k8s.io/v1alpha1", "PriorityClass"},
		{24, "node.k8s.io/v1alpha1", "RuntimeClass"},
		{25, "autoscaling/v2beta1", "HorizontalPodAutoscaler"},
		{25, "policy/v1beta1", "PodSecurityPolicy"},
		{26, "autoscaling/v2beta2", "HorizontalPodAutoscaler"},
	}
}

// formerFields has the fields that stable types have lost, each with the first release that lacks it.
func formerFields() map[string]map[string]int {
	return map[string]map[string]int{
		"core/v1.PodResourceClaim":           {"source": 31},
		"core/v1.PodSpec":                    {"workloadRef": 36},
		"core/v1.ServiceSpec":                {"ipFamily": 20, "topologyKeys": 22},
		"core/v1.VolumeResourceRequirements": {"claims": 29},
		"meta/v1.ObjectMeta":                 {"clusterName": 25},
	}
}

func clusterScoped(kind string) bool {
	switch kind {
	case "APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "ClusterRole", "ClusterRoleBinding",
		"ClusterTrustBundle", "ComponentStatus", "CustomResourceDefinition", "DeviceClass", "DeviceTaintRule",
		"FlowSchema", "IPAddress", "IngressClass", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
		"MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume", "PodSecurityPolicy", "PriorityClass",
		"PriorityLevelConfiguration", "RangeAllocation", "ResourcePoolStatusRequest", "ResourceSlice", "RuntimeClass",
		"SelfSubjectAccessReview", "SelfSubjectReview", "SelfSubjectRulesReview", "ServiceCIDR", "StorageClass",
		"StorageVersion", "StorageVersionMigration", "SubjectAccessReview", "TokenReview", "ValidatingAdmissionPolicy",
		"ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttachment", "VolumeAttributesClass":
		return true
	}
	return false
}

// requiredFields has the fields without which the server refuses an object. Kubernetes' published schema
// cannot serve: it requires many that the server defaults or does without, such as roleRef.apiGroup
// and a StatefulSet's serviceName. A test has the server confirm each entry.
func requiredFields() map[string][]string {
	required := map[string][]string{
		"admissionregistration/v1.MutatingWebhook":   {"admissionReviewVersions", "clientConfig", "name", "sideEffects"},
		"admissionregistration/v1.ServiceReference":  {"name", "namespace"},
		"admissionregistration/v1.ValidatingWebhook": {"admissionReviewVersions", "clientConfig", "name", "sideEffects"},

		"apiextensions/v1.CustomResourceColumnDefinition":  {"jsonPath", "name", "type"},
		"apiextensions/v1.CustomResourceDefinition":        {"spec"},
		"apiextensions/v1.CustomResourceDefinitionNames":   {"kind", "plural"},
		"apiextensions/v1.CustomResourceDefinitionSpec":    {"group", "names", "scope", "versions"},
		"apiextensions/v1.CustomResourceDefinitionVersion": {"name"},
		"kube/schemas.apiServiceSpec":                      {"groupPriorityMinimum", "versionPriority"},

		"apps/v1.DaemonSet":       {"spec"},
		"apps/v1.DaemonSetSpec":   {"selector", "template"},
		"apps/v1.Deployment":      {"spec"},
		"apps/v1.DeploymentSpec":  {"selector", "template"},
		"apps/v1.ReplicaSetSpec":  {"selector"},
		"apps/v1.StatefulSet":     {"spec"},
		"apps/v1.StatefulSetSpec": {"selector", "template"},
		"batch/v1.CronJob":        {"spec"},
		"batch/v1.CronJobSpec":    {"jobTemplate", "schedule"},
		"batch/v1.Job":            {"spec"},
		"batch/v1.JobSpec":        {"template"},

		"autoscaling/v1.CrossVersionObjectReference": {"kind", "name"},
		"autoscaling/v1.HorizontalPodAutoscalerSpec": {"maxReplicas", "scaleTargetRef"},
		"autoscaling/v2.CrossVersionObjectReference": {"kind", "name"},
		"autoscaling/v2.HorizontalPodAutoscalerSpec": {"maxReplicas", "scaleTargetRef"},

		"discovery/v1.Endpoint":               {"addresses"},
		"discovery/v1.EndpointSlice":          {"addressType"},
		"networking/v1.HTTPIngressPath":       {"backend", "pathType"},
		"networking/v1.HTTPIngressRuleValue":  {"paths"},
		"networking/v1.IPBlock":               {"cidr"},
		"networking/v1.IngressServiceBackend": {"name"},
		"node/v1.RuntimeClass":                {"handler"},
		"rbac/v1.ClusterRoleBinding":          {"roleRef"},
		"rbac/v1.PolicyRule":                  {"verbs"},
		"rbac/v1.RoleBinding":                 {"roleRef"},
		"rbac/v1.RoleRef":                     {"kind", "name"},
		"rbac/v1.Subject":                     {"kind", "name"},
		"storage/v1.StorageClass":             {"provisioner"},
	}
	maps.Copy(required, requiredCoreFields())
	return required
}

func requiredCoreFields() map[string][]string {
	return map[string][]string{
		"core/v1.CSIPersistentVolumeSource":         {"driver", "volumeHandle"},
		"core/v1.CSIVolumeSource":                   {"driver"},
		"core/v1.ConfigMapKeySelector":              {"key"},
		"core/v1.Container":                         {"name"},
		"core/v1.ContainerPort":                     {"containerPort"},
		"core/v1.DownwardAPIVolumeFile":             {"path"},
		"core/v1.EnvVar":                            {"name"},
		"core/v1.HTTPGetAction":                     {"port"},
		"core/v1.HTTPHeader":                        {"name"},
		"core/v1.HostPathVolumeSource":              {"path"},
		"core/v1.KeyToPath":                         {"key", "path"},
		"core/v1.LocalVolumeSource":                 {"path"},
		"core/v1.NFSVolumeSource":                   {"path", "server"},
		"core/v1.NodeSelector":                      {"nodeSelectorTerms"},
		"core/v1.NodeSelectorRequirement":           {"key", "operator"},
		"core/v1.ObjectFieldSelector":               {"fieldPath"},
		"core/v1.PersistentVolumeClaimTemplate":     {"spec"},
		"core/v1.PersistentVolumeClaimVolumeSource": {"claimName"},
		"core/v1.PodAffinityTerm":                   {"topologyKey"},
		"core/v1.PodReadinessGate":                  {"conditionType"},
		"core/v1.PodSpec":                           {"containers"},
		"core/v1.PodTemplateSpec":                   {"spec"},
		"core/v1.PreferredSchedulingTerm":           {"weight"},
		"core/v1.ResourceFieldSelector":             {"resource"},
		"core/v1.SeccompProfile":                    {"type"},
		"core/v1.SecretKeySelector":                 {"key"},
		"core/v1.ServiceAccountTokenProjection":     {"path"},
		"core/v1.ServicePort":                       {"port"},
		"core/v1.Sysctl":                            {"name"},
		"core/v1.TCPSocketAction":                   {"port"},
		"core/v1.TopologySpreadConstraint":          {"maxSkew", "topologyKey", "whenUnsatisfiable"},
		"core/v1.Volume":                            {"name"},
		"core/v1.VolumeMount":                       {"mountPath", "name"},
		"core/v1.WeightedPodAffinityTerm":           {"podAffinityTerm", "weight"},
	}
}
