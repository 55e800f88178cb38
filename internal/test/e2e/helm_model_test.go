package e2e

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// hookModel is one hook of a generated chart.
type hookModel struct {
	// folder is that of the chart or subchart that has it.
	folder     string
	kind, name string
	events     []string
	weight     string
	policy     string
	// condition, if set, is the test of an if around it.
	condition string
}

// chartModel is a generated chart with two subcharts, of which a value turns the second on.
type chartModel struct{ hooks []hookModel }

var (
	hookEvents = []string{
		"pre-install", "post-install", "pre-upgrade", "post-upgrade", "pre-rollback", "post-rollback", "pre-delete", "post-delete", "test",
	}
	chartFolders = []string{"", "charts/always/", "charts/sometimes/"}
	resources    = map[string]string{"Job": "jobs", "Pod": "pods", "ConfigMap": "configmaps", "ServiceAccount": "serviceaccounts"}
)

func drawFrom(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

func drawChart(seed uint64) (m chartModel) {
	random := rand.New(rand.NewPCG(seed, 0))
	for len(m.hooks) < 12 {
		hook := hookModel{
			folder:    drawFrom(random, chartFolders...),
			kind:      drawFrom(random, "Job", "Job", "Pod", "ConfigMap", "ServiceAccount"),
			name:      "hook-" + drawFrom(random, "a", "b", "b-2", "b-10", "c"),
			weight:    drawFrom(random, "", "", "0", "-5", "3", "10", "heavy"),
			policy:    drawFrom(random, "", "before-hook-creation", "hook-succeeded", "before-hook-creation,hook-succeeded", "hook-failed, hook-succeeded"),
			condition: drawFrom(random, "", "", "", "", ".Release.IsUpgrade", ".Release.IsInstall", "gt .Release.Revision 2"),
		}
		count := 1
		if random.IntN(4) > 0 {
			count += random.IntN(6)
		}
		for _, i := range random.Perm(len(hookEvents))[:count] {
			hook.events = append(hook.events, hookEvents[i])
		}
		// Without before-hook-creation, helm does not run a hook again while the last is there.
		if len(hook.events) == 1 && strings.HasSuffix(hook.events[0], "-install") {
			hook.policy = drawFrom(random, hook.policy, "never", "hook-failed")
		}
		if !slices.ContainsFunc(m.hooks, func(other hookModel) bool { return other.ref() == hook.ref() }) {
			m.hooks = append(m.hooks, hook)
		}
	}
	breaking := hookModel{
		kind:      "Job",
		name:      "hook-b-fails",
		events:    []string{drawFrom(random, "pre-upgrade", "post-upgrade")},
		policy:    drawFrom(random, "", "hook-failed", "hook-succeeded"),
		condition: ".Values.fails",
	}
	m.hooks = append(m.hooks, breaking)
	return m
}

// ref names it as the audit log does.
func (h hookModel) ref() string { return resources[h.kind] + "/" + h.name }

func (h hookModel) deletesItself() bool {
	return strings.Contains(h.policy, "hook-succeeded") || h.condition == ".Values.fails" && h.policy == "hook-failed"
}

// isMadeAnew is false for a hook that trimtab changes in place, and so does not write while it is the same.
func (h hookModel) isMadeAnew() bool { return h.kind == "Job" || h.kind == "Pod" || h.deletesItself() }

func (h hookModel) template() string {
	marks := []string{fmt.Sprintf("helm.sh/hook: %q", strings.Join(h.events, ",")), fmt.Sprintf("helm.sh/hook-weight: %q", h.weight)}
	if h.policy != "" {
		marks = append(marks, fmt.Sprintf("helm.sh/hook-delete-policy: %q", h.policy))
	}
	name := annotated(h.name, marks...)
	var manifest string
	switch h.kind {
	case "Job":
		job := workload{name: name}
		if h.condition == ".Values.fails" {
			job.state = "failed"
		}
		manifest = job.job()
	case "Pod":
		manifest = object("v1", "Pod", name, "spec: {restartPolicy: Never, containers: [{name: main, image: 'image:1'}]}")
	default:
		manifest = object("v1", h.kind, name, "")
	}
	if h.condition == "" {
		return manifest
	}
	return "{{ if " + h.condition + " }}\n" + manifest + "{{ end }}\n"
}

// files gives the chart with the values of one version.
func (m chartModel) files(values string) files {
	const life = "{{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }} {{ .Values.global.version }}"
	all := files{
		"Chart.yaml": "apiVersion: v2\nname: top\nversion: 1.0.0\ndependencies:\n" +
			"- {name: always, version: 1.0.0}\n- {name: sometimes, version: 1.0.0, condition: more}\n",
		"values.yaml":                 values,
		"charts/always/Chart.yaml":    "apiVersion: v2\nname: always\nversion: 1.0.0\n",
		"charts/sometimes/Chart.yaml": "apiVersion: v2\nname: sometimes\nversion: 1.0.0\n",
		"templates/numbered.yaml":     configMap("numbered-{{ .Release.Revision }}", ""),
	}
	for _, folder := range chartFolders {
		all[folder+"templates/life.yaml"] = configMap("of-{{ .Chart.Name }}", life)
	}
	for i, hook := range m.hooks {
		all[fmt.Sprintf("%stemplates/hook-%d.yaml", hook.folder, i)] = hook.template()
	}
	return all
}
