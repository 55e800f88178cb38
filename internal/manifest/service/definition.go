// Package service expands a ServiceDefinition into the objects that run it.
package service

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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
