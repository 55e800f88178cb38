package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

// transition is a change of the spec of a kind, such as Deployment.apps.
type transition struct{ kind, before, after string }

var apiVersions = files{"": "v1", "autoscaling": "autoscaling/v2"}

func (c transition) manifest(name, spec string) string {
	kind, group, _ := strings.Cut(c.kind, ".")
	apiVersion, known := apiVersions[group]
	if !known {
		apiVersion = group + "/v1"
	}
	return object(apiVersion, kind, name, "spec: {"+spec+"}")
}

// podsSpec is the spec of a workload, with more fields for itself, its pod and its container.
func podsSpec(spec, pod, container string) string {
	if !strings.Contains(container, "image:") {
		container = "image: 'i:1', " + container
	}
	return fmt.Sprintf("selector: {matchLabels: {a: b}}, template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, %s}], %s}}, %s", container, pod, spec)
}

func transitions() map[string]transition {
	deployment := func(pod, container string) string { return podsSpec("replicas: 0", pod, container) }
	inPod := func(before, after string) transition {
		return transition{"Deployment.apps", deployment(before, ""), deployment(after, "")}
	}
	inContainer := func(before, after string) transition {
		return transition{"Deployment.apps", deployment("", before), deployment("", after)}
	}
	inSpec := func(kind, before, after string) transition {
		return transition{kind, podsSpec(before, "", ""), podsSpec(after, "", "")}
	}
	inService := func(before, after string) transition {
		return transition{"Service", "ports: [{port: 80}], " + before, "ports: [{port: 80}], " + after}
	}
	cron := func(image string) string {
		return "schedule: '@yearly', jobTemplate: {spec: {template: {spec: {restartPolicy: Never, initContainers: [{name: i, image: '" + image + "'}], containers: [{name: c, image: 'i:1'}]}}}}"
	}
	const scaler = "maxReplicas: 3, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}, "
	const policy, egress = "podSelector: {matchLabels: {a: none}}, ", "egress: [{ports: [{port: 53}]}]"
	const hostPorts = "ports: [{containerPort: 80}]"
	return map[string]transition{
		"recreate":          inSpec("Deployment.apps", "", "strategy: {type: Recreate}"),
		"recreate-tuned":    inSpec("Deployment.apps", "strategy: {rollingUpdate: {maxSurge: 2}}", "strategy: {type: Recreate}"),
		"rolling":           inSpec("Deployment.apps", "strategy: {type: Recreate}", ""),
		"set-on-delete":     inSpec("StatefulSet.apps", "", "updateStrategy: {type: OnDelete}"),
		"set-rolling":       inSpec("StatefulSet.apps", "updateStrategy: {type: OnDelete}", ""),
		"set-partition":     inSpec("StatefulSet.apps", "updateStrategy: {rollingUpdate: {partition: 2}}", ""),
		"set-retention":     inSpec("StatefulSet.apps", "persistentVolumeClaimRetentionPolicy: {whenDeleted: Delete}", ""),
		"daemons-on-delete": inSpec("DaemonSet.apps", "", "updateStrategy: {type: OnDelete}"),
		"daemons-tuned":     inSpec("DaemonSet.apps", "updateStrategy: {rollingUpdate: {maxUnavailable: 2}}", "updateStrategy: {type: OnDelete}"),
		"daemons-rolling":   inSpec("DaemonSet.apps", "updateStrategy: {type: OnDelete}", ""),
		"probe":             inContainer("livenessProbe: {httpGet: {port: 80}}", "livenessProbe: {tcpSocket: {port: 80}}"),
		"probe-grpc":        inContainer("livenessProbe: {grpc: {port: 80}}", "livenessProbe: {exec: {command: [x]}}"),
		"probe-gone":        inContainer("livenessProbe: {httpGet: {port: 80}}", ""),
		"lifecycle":         inContainer("lifecycle: {preStop: {httpGet: {port: 80}}}", "lifecycle: {preStop: {sleep: {seconds: 1}}}"),
		"env-from":          inContainer("env: [{name: A, value: a}]", "env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"),
		"env-value":         inContainer("env: [{name: A, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]", "env: [{name: A, value: a}]"),
		"env-source":        inContainer("env: [{name: A, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]", "env: [{name: A, valueFrom: {secretKeyRef: {name: s, key: k}}}]"),
		"limits":            inContainer("resources: {limits: {cpu: 1}}", ""),
		"to-latest":         inContainer("image: 'i:1'", "image: 'i:latest'"),
		"from-latest":       inContainer("image: 'host:5000/i'", "image: 'host:5000/i:2'"),
		"own-pull-policy":   inContainer("image: 'i:1', imagePullPolicy: Never", "image: 'i:latest'"),
		"cron-from-latest":  {"CronJob.batch", cron("i"), cron("i:2")},
		"volume":            inPod("volumes: [{name: v, configMap: {name: a}}]", "volumes: [{name: v, secret: {secretName: a}}]"),
		"volume-host":       inPod("volumes: [{name: v, hostPath: {path: /a}}]", "volumes: [{name: v, emptyDir: {}}]"),
		"volume-implied":    inPod("volumes: [{name: v}]", "volumes: [{name: v, configMap: {name: a}}]"),
		"volume-emptied":    inPod("volumes: [{name: v, configMap: {name: a}}]", "volumes: [{name: v}]"),
		"dns":               inPod("dnsPolicy: None, dnsConfig: {nameservers: [127.0.0.1]}", ""),
		"account-alias":     inPod("serviceAccount: a", "serviceAccount: b"),
		"host-network":      {"Deployment.apps", deployment("hostNetwork: true", hostPorts), deployment("", hostPorts)},
		"from-node-port":    inService("type: NodePort, externalTrafficPolicy: Local", ""),
		"from-balancer":     inService("type: LoadBalancer, externalTrafficPolicy: Local", "type: NodePort"),
		"balancer-cluster":  inService("type: LoadBalancer, externalTrafficPolicy: Local", "type: LoadBalancer"),
		"balancer-inside":   inService("type: LoadBalancer, loadBalancerClass: a/b", "type: ClusterIP"),
		"balancer-portless": inService("type: LoadBalancer", "type: LoadBalancer, allocateLoadBalancerNodePorts: false"),
		"external-ips":      inService("externalIPs: [192.0.2.1]", ""),
		"affinity":          inService("sessionAffinity: ClientIP", ""),
		"to-name":           inService("", "type: ExternalName, externalName: a.invalid"),
		"headless-to-name":  inService("clusterIP: None", "type: ExternalName, externalName: a.invalid"),
		"from-name":         inService("type: ExternalName, externalName: a.invalid", ""),
		"families":          inService("ipFamilyPolicy: PreferDualStack", ""),
		"target-port":       {"Service", "ports: [{port: 80, targetPort: 81}]", "ports: [{port: 80}]"},
		"behavior":          {"HorizontalPodAutoscaler.autoscaling", scaler + "behavior: {scaleDown: {stabilizationWindowSeconds: 9}}", scaler},
		"metrics":           {"HorizontalPodAutoscaler.autoscaling", scaler + "metrics: [{type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 9}}}]", scaler},
		"egress-added":      {"NetworkPolicy.networking.k8s.io", policy, policy + egress},
		"egress-gone":       {"NetworkPolicy.networking.k8s.io", policy + egress, policy},
	}
}

// allocated matches the addresses and ports that no two Services share.
var allocated = regexp.MustCompile(`"\d+\.\d+\.\d+\.\d+"|\b3\d{4}\b`)

func TestAChangedObjectEndsAsKubectlWouldCreateIt(t *testing.T) {
	e := setUp(t)
	all := transitions()
	var before, after, fresh []string
	for name, c := range all {
		before = append(before, c.manifest(name, c.before))
		after = append(after, c.manifest(name, c.after))
		fresh = append(fresh, c.manifest("fresh-"+name, c.after))
	}
	e.kubectl(docs(fresh...), "create", "-f", "-")
	e.apply(files{"a.yaml": docs(before...)})
	uids := files{}
	for name, c := range all {
		uids[name] = e.uid(c.kind + "/" + name)
	}
	e.write(files{"a.yaml": docs(after...)})
	e.contains(e.exits(1, "diff", "src"), "+  - Egress", "-  - Egress", "+        imagePullPolicy: Always")
	e.apply(nil)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		kind := all[name].kind
		e.stillIs(kind+"/"+name, uids[name])
		got := allocated.ReplaceAllString(e.field(kind+"/"+name, ".spec"), "*")
		want := allocated.ReplaceAllString(e.field(kind+"/fresh-"+name, ".spec"), "*")
		if got != want {
			t.Errorf("%s is\n%s, but is created as\n%s", name, got, want)
		}
	}
	e.ok("diff", "src")
}

func TestAServiceThatIsNoLongerHeadlessIsRecreatedOnlyIfAsked(t *testing.T) {
	e := setUp(t)
	web := func(name, more string) files {
		return files{"a.yaml": object("v1", "Service", name, "spec: {ports: [{port: 80}], "+more+"}")}
	}
	e.apply(web("web", "clusterIP: None"))
	e.contains(e.applyFails(web("web", "")), "spec.clusterIP", "trimtab.dev/force")
	e.exits(2, "diff", "src")
	e.contains(e.apply(web(annotated("web", force), "")), "recreated")
	testenv.Lacks(t, e.field("Service/web", ".spec.clusterIP"), "None")
}

func TestAnEnlargedClaimStopsNoCommit(t *testing.T) {
	e := setUp(t)
	const data, size = "PersistentVolumeClaim/data", ".spec.resources.requests.storage"
	e.create(object("storage.k8s.io/v1", "StorageClass", "$NS", "provisioner: example.com/none\nallowVolumeExpansion: true"))
	version := func(number, more string) files {
		return files{"a.yaml": docs(claim("data, labels: {version: v"+number+"}", "storageClassName: $NS, "+more), workload{name: "web", image: "image:" + number}.deployment())}
	}
	e.apply(version("1", ""), "--wait")
	uid := e.uid(data)
	for i, manager := range []string{"kubectl-patch", "resizer"} {
		larger := fmt.Sprint(i+5, "Gi")
		e.patch(data, manager, `{"spec": {"resources": {"requests": {"storage": "`+larger+`"}}}}`)
		e.ok("diff", "src")
		e.contains(e.apply(version(fmt.Sprint(i+2), "")), "stays at "+larger)
		e.is(web, firstContainer+".image", fmt.Sprint("image:", i+2))
		e.is(data, ".metadata.labels.version", fmt.Sprint("v", i+2))
		e.is(data, size, larger)
	}
	e.apply(files{"a.yaml": strings.Replace(version("3", "")["a.yaml"], "1Gi", "8Gi", 1)})
	e.is(data, size, "8Gi")
	e.apply(version("4", ""))
	e.is(data, size, "8Gi")

	refusal := e.applyFails(version("4", "volumeMode: Block"))
	e.contains(refusal, "cannot change in place", "another name")
	testenv.Lacks(t, refusal, "trimtab.dev/force", "created again")
	e.stillIs(data, uid)
}

func TestNullsInACustomObjectInstallAsWithKubectl(t *testing.T) {
	e := setUp(t)
	const list, text = "{type: array, items: {type: string}}", "{type: string}"
	e.write(files{"crd.yaml": crd("{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {" +
		"list: " + list + ", text: " + text + ", mode: {type: string, default: auto}, keys: {type: object, additionalProperties: " + text + "}, " +
		"set: {type: array, x-kubernetes-list-type: set, items: " + text + "}, " +
		"routes: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name], items: {type: object, required: [name], properties: {name: " + text + ", hosts: " + list + "}}}}}}}}}")})
	empty := "{list: null, text: null, mode: null, keys: {a: null}, routes: [{name: a, hosts: null}]}"
	for _, spec := range []string{empty, "{list: [a], text: a, mode: a, keys: {a: a}, routes: [{name: a, hosts: [a]}]}", empty,
		"{list: [a], keys: {a: a}, set: [a], routes: [{name: a}]}", "{list: null, keys: null, set: null, routes: null}"} {
		e.write(files{"w.yaml": widget("w", spec)})
		e.exits(1, "diff", "src")
		e.apply(nil)
		e.kubectl(widget("judge", spec), "apply", "-f", "-")
		e.is(widgetKind+"/w", ".spec", e.field(widgetKind+"/judge", ".spec"))
		e.kubectl(widget("judge", spec), "delete", "-f", "-")
		e.ok("diff", "src")
	}
	refusal := e.applyFails(files{"w.yaml": widget("w", "{list: null, text: 1}")})
	e.contains(refusal, "spec.text")
	testenv.Lacks(t, refusal, "spec.list")
}
