package enclose

import (
	"testing"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

const (
	pushy = `{containers: [{name: a}], priorityClassName: system-cluster-critical, priority: 2000000000, nodeName: big, schedulerName: mine,
  tolerations: [{operator: Exists}, {effect: NoSchedule, operator: Exists}, {key: node-role.kubernetes.io/control-plane, operator: Exists}, {key: gpu, operator: Exists}],
  affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {}, namespaceSelector: {}}]}}}`
	pushyPod  = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: " + pushy
	ownPolicy = "apiVersion: networking.k8s.io/v1\nkind: NetworkPolicy\nmetadata: {name: open}\nspec: {podSelector: {}, egress: [{}]}"
)

func movedWith(t *testing.T, change func(*Confinement), manifests string) string {
	t.Helper()
	e := confined
	e.Confinement = new(*e.Confinement)
	change(e.Confinement)
	text, err := moved(e, manifests)
	testenv.Check(t, err)
	return text
}

func byDefault(*Confinement) {}

func TestNoPodOfAnyKindCanDisplaceAnother(t *testing.T) {
	for kind, manifest := range map[string]string{
		"Pod":         pushyPod,
		"PodTemplate": "apiVersion: v1\nkind: PodTemplate\nmetadata: {name: a}\ntemplate: {spec: " + pushy + "}",
		"DaemonSet":   "apiVersion: apps/v1\nkind: DaemonSet\nmetadata: {name: a}\nspec: {template: {spec: " + pushy + "}}",
		"CronJob":     "apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: a}\nspec: {jobTemplate: {spec: {template: {spec: " + pushy + "}}}}",
		"Widget":      "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nspec: {priorityClassName: system-node-critical, workers: [{pod: " + pushy + "}]}",
	} {
		t.Run(kind, func(t *testing.T) {
			text := movedWith(t, byDefault, manifest)
			testenv.Contains(t, text, `"tolerations":[{"key":"gpu","operator":"Exists"}]`, `"topologyKey":"zone"`, "its toleration of every taint", "priorityClassName")
			testenv.Lacks(t, text, "-critical", "2000000000", `"big"`, `"mine"`, `"namespaceSelector":{}`)
		})
	}
}

func TestWhatOnlyLooksLikeAPodsFieldStays(t *testing.T) {
	text := movedWith(t, byDefault, "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {containers: x, nodeName: one}\n---\n"+
		"apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a, labels: {nodeName: two}}\nspec: {priority: 3}")
	testenv.Contains(t, text, `"nodeName":"one"`, `"nodeName":"two"`, `"priority":3`)
}

func TestTheOperatorCanAllowAPriorityATolerationAndAnAddress(t *testing.T) {
	text := movedWith(t, func(c *Confinement) {
		c.PriorityClasses = []string{"system-cluster-critical"}
		c.Tolerations = []string{"node-role.kubernetes.io/control-plane"}
		c.Egress = []networkingv1.NetworkPolicyEgressRule{{To: []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: "192.0.2.0/24"}}}}}
		c.IngressFrom = []networkingv1.NetworkPolicyPeer{{IPBlock: &networkingv1.IPBlock{CIDR: "198.51.100.0/24"}}}
	}, pushyPod)
	testenv.Contains(t, text, `"priorityClassName":"system-cluster-critical"`, `"tolerations":[{"key":"node-role.kubernetes.io/control-plane"`,
		`{"to":[{"ipBlock":{"cidr":"192.0.2.0/24"}}]}`, `"from":[{"ipBlock":{"cidr":"198.51.100.0/24"}}]`)
	testenv.Contains(t, movedWith(t, func(c *Confinement) { c.Tolerations = []string{"*"} }, pushyPod), `"tolerations":[{"operator":"Exists"}`)
}

func TestNothingInAnAppGoesRoundItsConfinement(t *testing.T) {
	for manifests, want := range map[string]string{
		ownPolicy: "NetworkPolicy open is left out",
		rbac + "Role\nrules: [{apiGroups: [batch], resources: [jobs], verbs: [create]}]": "Role r is left out",
		ingress + "metadata: {name: a}\nspec: {defaultBackend: {service: {name: db}}}\n---\n" +
			"apiVersion: v1\nkind: Service\nmetadata: {name: db}\nspec: {type: ExternalName, externalName: db.web.svc}": "Service db is left out",
	} {
		testenv.Contains(t, movedWith(t, byDefault, manifests), want)
	}
	testenv.Lacks(t, movedWith(t, byDefault, rbac+"Role\nrules: [{apiGroups: [apps], resources: [deployments/scale], verbs: [patch]}]"), "left out")
}

func TestTheMemoryLimitIsNeverBelowWhatAContainerRequests(t *testing.T) {
	const pod = "apiVersion: v1\nkind: Pod\nmetadata: {name: a}\nspec: {containers: [{resources: "
	for resources, want := range map[string]string{
		"{}":                        "1Gi",
		"{requests: {memory: 3Gi}}": "3Gi",
		"{requests: {memory: 3Gi}, limits: {memory: 4Gi}}": "1Gi",
	} {
		testenv.Contains(t, movedWith(t, byDefault, pod+resources+"}]}"), `"default":{"memory":"`+want+`"}`, `"limits.memory":"32Gi"`)
	}
}

func TestAnUnfencedAppKeepsItsPodsAndLosesOnlyAPolicyThatWidens(t *testing.T) {
	text := movedWith(t, func(c *Confinement) { c.Unfenced = true }, pushyPod+"\n---\n"+ownPolicy)
	testenv.Contains(t, text, "system-cluster-critical", "NetworkPolicy open is left out")
	testenv.Lacks(t, text, `"kind":"NetworkPolicy"`, "limits.memory", `"default":`)
}
