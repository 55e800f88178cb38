// Package service expands a ServiceDefinition into the objects that run it.
package service

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
)

// Kind is a Definition's kind, in trimtab's own API group.
const Kind = "ServiceDefinition"

// Definition is a ServiceDefinition. docs/apps.md describes each field.
type Definition struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        Metadata `json:"metadata"`
	Spec            Spec     `json:"spec"`
}

// Metadata is passed on to every object.
type Metadata struct {
	Name        string            `json:"name"`
	Namespace   string            `json:"namespace"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// Spec is what to run, and how to reach it.
type Spec struct {
	Image     string                      `json:"image"`
	Command   []string                    `json:"command"`
	Args      []string                    `json:"args"`
	Replicas  *int32                      `json:"replicas"`
	Resources corev1.ResourceRequirements `json:"resources"`

	Env       map[string]string      `json:"env"`
	SecretEnv []SecretVariable       `json:"secretEnv"`
	EnvFrom   []corev1.EnvFromSource `json:"envFrom"`
	Config    Config                 `json:"config"`

	Port             int32              `json:"port"`
	InternalPort     int32              `json:"internalPort"`
	ServiceType      corev1.ServiceType `json:"serviceType"`
	Host             string             `json:"host"`
	IngressClassName *string            `json:"ingressClassName"`
	TLSSecret        string             `json:"tlsSecret"`

	HealthPath string `json:"healthPath"`
	Probes     Probes `json:"probes"`

	ServiceAccountName string                        `json:"serviceAccountName"`
	ImagePullSecrets   []corev1.LocalObjectReference `json:"imagePullSecrets"`
	SecurityContext    corev1.SecurityContext        `json:"securityContext"`
	PodAnnotations     map[string]string             `json:"podAnnotations"`
}

// SecretVariable is an environment variable from one key of a Secret.
type SecretVariable struct {
	Name   string `json:"name"`
	Secret string `json:"secret"`
	// Key is Name by default.
	Key string `json:"key"`
}

// Config is files of the source that the pods get.
type Config struct {
	Files     []string `json:"files"`
	MountPath string   `json:"mountPath"`
}

// Probes replace those that follow from the port and HealthPath.
type Probes struct {
	Readiness *corev1.Probe `json:"readiness"`
	Liveness  *corev1.Probe `json:"liveness"`
	Startup   *corev1.Probe `json:"startup"`
}

// Validate returns every problem of the definition.
func (d Definition) Validate() error {
	var problems []string
	check := func(ok bool, format string, args ...any) {
		if !ok {
			problems = append(problems, fmt.Sprintf(format, args...))
		}
	}
	s, longest := d.Spec, d.Metadata.Name
	if s.InternalPort != 0 {
		longest += internalSuffix
	}
	check(len(validation.IsDNS1035Label(longest)) == 0, "%q cannot name a Service; use up to 63 lower-case letters, digits and -, with a letter first", longest)
	check(strings.TrimSpace(s.Image) != "", "spec.image is missing")
	check(s.Port >= 0 && s.Port < 1<<16, "spec.port must be from 1 to 65535")
	check(s.InternalPort >= 0 && s.InternalPort < 1<<16, "spec.internalPort must be from 1 to 65535")
	check(s.Replicas == nil || *s.Replicas >= 0, "spec.replicas is negative")
	check(s.Port != 0 || s.Host == "" && s.HealthPath == "" && s.ServiceType == "", "spec.host, healthPath and serviceType need spec.port")
	check(s.Host != "" || s.TLSSecret == "" && s.IngressClassName == nil, "spec.tlsSecret and ingressClassName need spec.host")
	check(slices.Contains([]corev1.ServiceType{"", "ClusterIP", "NodePort", "LoadBalancer"}, s.ServiceType), "spec.serviceType must be ClusterIP, NodePort or LoadBalancer")
	check(s.HealthPath == "" || path.IsAbs(s.HealthPath), "spec.healthPath must start with /")
	check(s.Config.MountPath == "" || path.IsAbs(s.Config.MountPath), "spec.config.mountPath must start with /")
	check(path.Clean(s.Config.MountPath) != "/tmp", "spec.config.mountPath cannot be /tmp, which is the pods' writable folder")
	check(s.Config.MountPath == "" || len(s.Config.Files) > 0, "spec.config has no files")
	for i, variable := range s.SecretEnv {
		_, twice := s.Env[variable.Name]
		check(variable.Name != "" && variable.Secret != "", "spec.secretEnv[%d] needs a name and a secret", i)
		check(!twice, "%s is in both spec.env and spec.secretEnv", variable.Name)
	}
	var keys []string
	for _, file := range s.Config.Files {
		key := path.Base(file)
		check(len(validation.IsConfigMapKey(key)) == 0, "the config file %q needs a name of letters, digits, -, _ and .", key)
		check(!slices.Contains(keys, key), "two config files are called %s", key)
		keys = append(keys, key)
	}
	if problems != nil {
		return errors.New(strings.Join(problems, "; "))
	}
	return nil
}

// KustomizeConfiguration tells kustomize where a definition has its image, its
// replicas and the names of other objects.
const KustomizeConfiguration = `
images: [{kind: ServiceDefinition, path: spec/image}]
replicas: [{kind: ServiceDefinition, path: spec/replicas, create: true}]
nameReference:
  - kind: Secret
    version: v1
    fieldSpecs:
      - {kind: ServiceDefinition, path: spec/secretEnv/secret}
      - {kind: ServiceDefinition, path: spec/envFrom/secretRef/name}
      - {kind: ServiceDefinition, path: spec/imagePullSecrets/name}
      - {kind: ServiceDefinition, path: spec/tlsSecret}
  - kind: ConfigMap
    version: v1
    fieldSpecs: [{kind: ServiceDefinition, path: spec/envFrom/configMapRef/name}]
  - kind: ServiceAccount
    version: v1
    fieldSpecs: [{kind: ServiceDefinition, path: spec/serviceAccountName}]
`
