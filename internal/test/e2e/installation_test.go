package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// selfManaged is a daemon whose Configuration is a ConfigMap of its own source.
type selfManaged struct {
	*env
	remote *remote
	// good is the Configuration that it starts with.
	good    string
	process *process
	starts  int
}

func manageSelf(t *testing.T) *selfManaged {
	e := setUp(t)
	s := &selfManaged{env: e, remote: e.remote()}
	e.configure(gitSource(s.remote.URL, "ref: main", ""))
	good, err := os.ReadFile(filepath.Join(e.config, "main.yaml"))
	e.check(err)
	s.good = string(good) + "\n"
	s.commit("trimtab:1", s.good)
	s.restart()
	e.reaches("src", "Synced Healthy")
	return s
}

func (s *selfManaged) commit(image, configuration string) string {
	text, _ := json.Marshal(configuration)
	return s.remote.push(files{"install.yaml": docs(
		object("v1", "ConfigMap", "config", fmt.Sprintf("data: {main.yaml: %s}", text)),
		object("apps/v1", "Deployment", "trimtab", `spec:
  selector: {matchLabels: {app: trimtab}}
  template:
    metadata: {labels: {app: trimtab}}
    spec:
      containers: [{name: trimtab, image: "`+image+`", args: [run, --config=/etc/trimtab], volumeMounts: [{name: config, mountPath: /etc/trimtab}]}]
      volumes: [{name: config, configMap: {name: config}}]`))})
}

func (s *selfManaged) deployed() string { return s.field("ConfigMap/config", `.data.main\.yaml`) }

// mount does what a kubelet would, once the ConfigMap is as wanted.
func (s *selfManaged) mount(want string) {
	s.Helper()
	s.eventually("the Configuration is applied", func() bool { return strings.TrimSpace(s.deployed()) == strings.TrimSpace(want) })
	s.place(files{"main.yaml": want})
}

// restart is a new pod, with an empty state directory.
func (s *selfManaged) restart() {
	s.Helper()
	if s.process != nil {
		s.stop(s.process)
	}
	s.starts++
	s.process = s.daemon(fmt.Sprint("--state-dir=state-", s.starts))
}

func TestACommitWithAnInvalidConfigurationFailsBeforeItIsApplied(t *testing.T) {
	s := manageSelf(t)
	before := s.deployed()
	s.reaches("src", "Failed", s.commit("trimtab:1", s.good+"concurency: 2\n"), "install.yaml:1", "main.yaml: concurency: is not a known field")
	s.contains(s.exits(2, "diff"), "concurency: is not a known field")
	s.reaches("src", "Failed", s.commit("trimtab:2", s.good+"concurrency: 0\n"), "concurrency: must be at least 1")
	s.reaches("src", "Failed", s.commit("trimtab:1", configuration), "drops the source src")
	s.reaches("src", "Failed", s.commit("trimtab:1", s.good+"shard: {count: 2, index: 1}\n"), "another shard")
	s.reaches("src", "Failed", s.commit("trimtab:1", s.good+"render: {memory: 1M}\n"), "render limits")
	s.reaches("src", "Failed", s.commit("trimtab:1", regexp.MustCompile(`origin: \w+`).ReplaceAllString(s.good, "origin: other")), "another origin")
	s.is("ConfigMap/config", `.data.main\.yaml`, before)
	s.is("Deployment.apps/trimtab", ".spec.template.spec.containers[0].image", "trimtab:1")
	s.commit("trimtab:1", s.good)
	s.reaches("src", "Synced Healthy")
}

func TestAFieldThatComesWithANewImageIsLeftToItAndARevertMendsATypo(t *testing.T) {
	s := manageSelf(t)
	s.appears("Secret/$NS-state/trimtab.configuration.$NS")
	later := s.good + "ofALaterRelease: true\n"
	upgrade := s.commit("trimtab:2", later)
	s.mount(later)
	s.logs(s.process, "the old one stays in force")
	s.reaches("src", "Synced Healthy", upgrade)
	s.contains(strings.Join(s.record("src").Status.Notices, "\n"), "left to the new image")

	// The new image does not know it either.
	s.restart()
	s.logs(s.process, "the Configuration is not in force")
	s.reaches("src", "Failed", "ofALaterRelease: is not a known field")
	s.commit("trimtab:1", s.good)
	s.mount(s.good)
	s.logs(s.process, "reloaded the Configuration")
	s.reaches("src", "Synced Healthy")
}

func TestARevertMendsAConfigurationThatCannotReadItsOwnSource(t *testing.T) {
	s := manageSelf(t)
	s.appears("Secret/$NS-state/trimtab.configuration.$NS")
	mistyped := strings.Replace(s.good, "ref: main", "ref: mian", 1)
	s.commit("trimtab:1", mistyped)
	s.mount(mistyped)
	s.reaches("src", "Failed", "the source src cannot be read with this Configuration")

	s.restart()
	s.logs(s.process, "the Configuration is not in force")
	s.commit("trimtab:1", s.good)
	s.mount(s.good)
	s.logs(s.process, "reloaded the Configuration")
	s.reaches("src", "Synced Healthy")
}
