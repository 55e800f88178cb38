package config

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestAnArtifactAndItsMirrorsArePrintedWithoutPasswords(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("a", 64)
	c, err := Files{"/etc/c.yaml": header + `
sources:
  - name: a
    oci: {url: "oci://u:hunter2@host/app` + digest + `", publicKeyFiles: [cosign.pub], auth: {caFile: ca}}
    mirrors: [{from: quay.io, to: "oci://u:hunter2@inside/quay"}, {from: "https://git.example/fleet", to: ../fleet}]
  - {name: b, oci: {url: "oci://host/app` + digest + `"}, dialect: flux, observe: true}
clusters: [{server: "https://kubernetes.default.svc", annotations: {example.com/Team: a b}}]`,
	}.Load(noFlags)
	testenv.Check(t, err)
	printed, _ := json.Marshal(Printable(c))
	testenv.Contains(t, string(printed), `"oci://***@host/app`+digest, `"oci://host/app`+digest, `"interval":"15s"`, `["/etc/cosign.pub"]`, `"/etc/ca"`,
		`"to":"file:///fleet"`, `"dialect":"flux","observe":true`)
	testenv.Lacks(t, string(printed), "hunter2", `"dialect":"trimtab"`, `"dialect":""`, `"observe":false`)
}

func TestABadArtifactMirrorDialectOrServerIsRefused(t *testing.T) {
	for source, want := range map[string]string{
		`oci: {url: "oci://host/a"}, git: {url: ./r}`:                             "needs exactly one of git, oci and directory",
		`git: {url: "oci://host/a"}`:                                              "git.url: is that of an artifact",
		`oci: {url: "https://u:hunter2@host/a"}`:                                  "oci.url: the URL must be oci://HOST/REPOSITORY",
		`oci: {url: "oci://host/a:1", ref: "2"}`:                                  "oci.ref: it names the tag 1",
		`oci: {url: "oci://host/a", publicKeyFiles: []}`:                          "oci.publicKeyFiles: is empty",
		`oci: {url: "oci://host/a", publicKeyFiles: null}`:                        "oci.publicKeyFiles: has no value",
		`oci: {url: "oci://host/a", interval: -1s}`:                               "oci.interval: is negative",
		`oci: {url: "oci://host/a", auth: {sshAgent: true}}`:                      "oci.auth: has fields of SSH",
		`oci: {url: "oci://host/a"}, forge: {type: gitea}`:                        "forge: needs a git source",
		`git: {url: ./r}, mirrors: [{to: ./a}]`:                                   "mirrors[0].from: must be a URL",
		`git: {url: ./r}, mirrors: [{from: a, to: "ftp://u:hunter2@b"}]`:          "mirrors[0].to: must be a URL",
		`git: {url: ./r}, mirrors: [{from: a, to: .}, {from: "oci://a/", to: .}]`: "mirrors[1].from: is that of an earlier mirror",
		`git: {url: ./r}, dialect: argo`:                                          `dialect: "argo" is not a dialect`,
		`git: {url: ./r}, dialect: flux, apps: [{metadata: {name: a}}]`:           "dialect: flux excludes apps",
	} {
		_, err := Files{"c.yaml": header + "sources: [{name: a, " + source + "}]"}.Load(noFlags)
		testenv.Fails(t, err, want)
		testenv.Lacks(t, err.Error(), "hunter2")
	}
	_, err := Files{"c.yaml": header + `
clusters:
  - {name: a, context: a, server: "https://one", annotations: {"a b": c}}
  - {name: b, context: b, server: "https://one/"}
  - {name: c, context: c, server: one}`}.Load(noFlags)
	testenv.Fails(t, err, `clusters[0].annotations: "a b"`, "clusters[1].server: is that of an earlier cluster", "clusters[2].server: must be an https or http URL")
}
