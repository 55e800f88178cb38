package service

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
)

const (
	internalSuffix = "-internal"
	nameLabel      = "app.kubernetes.io/name"
	// nonRoot is the user of distroless images, and owns nothing in others.
	nonRoot = 65532
)

// Expand returns the objects of a valid definition, given its config files by base name.
func (d Definition) Expand(files map[string][]byte) ([]map[string]any, error) {
	var objects []runtime.Object
	configName := ""
	if len(files) > 0 {
		config := d.configMap(files)
		objects = append(objects, config)
		configName = config.Name
	}
	objects = append(objects, d.deployment(configName))
	if d.Spec.Port != 0 {
		objects = append(objects, d.service("", d.Spec.ServiceType, "http", d.Spec.Port))
	}
	if d.Spec.InternalPort != 0 {
		objects = append(objects, d.service(internalSuffix, corev1.ServiceTypeClusterIP, "internal", d.Spec.InternalPort))
	}
	if d.Spec.Host != "" {
		objects = append(objects, d.ingress())
	}
	expanded := make([]map[string]any, len(objects))
	for i, object := range objects {
		var err error
		expanded[i], err = runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, err
		}
		delete(expanded[i], "status")
		unstructured.RemoveNestedField(expanded[i], "spec", "strategy")
	}
	return expanded, nil
}

func (d Definition) selector() map[string]string {
	return map[string]string{nameLabel: d.Metadata.Name}
}

func (d Definition) meta(suffix string) metav1.ObjectMeta {
	labels := map[string]string{}
	maps.Copy(labels, d.Metadata.Labels)
	maps.Copy(labels, d.selector())
	return metav1.ObjectMeta{Name: d.Metadata.Name + suffix, Namespace: d.Metadata.Namespace, Labels: labels, Annotations: d.Metadata.Annotations}
}

// configMap is named after its content, so that a change rolls the pods.
func (d Definition) configMap(files map[string][]byte) *corev1.ConfigMap {
	encoded, _ := json.Marshal(files) // bytes always encode
	sum := sha256.Sum256(encoded)
	config := &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: d.meta(fmt.Sprintf("-config-%x", sum[:5])),
		Data:       map[string]string{},
		BinaryData: map[string][]byte{},
	}
	for name, content := range files {
		if utf8.Valid(content) {
			config.Data[name] = string(content)
		} else {
			config.BinaryData[name] = content
		}
	}
	return config
}

func (d Definition) deployment(configName string) *appsv1.Deployment {
	container := d.container()
	pod := corev1.PodSpec{
		ServiceAccountName:           d.Spec.ServiceAccountName,
		AutomountServiceAccountToken: new(d.Spec.ServiceAccountName != ""),
		ImagePullSecrets:             d.Spec.ImagePullSecrets,
		// Their variables, such as NAME_PORT, would collide with the program's own.
		EnableServiceLinks: new(false),
	}
	mount := func(name, at string, source corev1.VolumeSource) {
		pod.Volumes = append(pod.Volumes, corev1.Volume{Name: name, VolumeSource: source})
		container.VolumeMounts = append(container.VolumeMounts, corev1.VolumeMount{Name: name, MountPath: at, ReadOnly: source.ConfigMap != nil})
	}
	mount("tmp", "/tmp", corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}})
	if configName != "" {
		source := &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: configName}}
		mount("config", cmp.Or(d.Spec.Config.MountPath, "/config"), corev1.VolumeSource{ConfigMap: source})
	}
	pod.Containers = []corev1.Container{container}
	return &appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: d.meta(""),
		Spec: appsv1.DeploymentSpec{
			Replicas: d.Spec.Replicas,
			Selector: &metav1.LabelSelector{MatchLabels: d.selector()},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: d.meta("").Labels, Annotations: d.Spec.PodAnnotations}, Spec: pod},
		},
	}
}

func (d Definition) container() corev1.Container {
	s := d.Spec
	c := corev1.Container{
		Name:            d.Metadata.Name,
		Image:           s.Image,
		Command:         s.Command,
		Args:            s.Args,
		Resources:       s.Resources,
		EnvFrom:         s.EnvFrom,
		ReadinessProbe:  s.Probes.Readiness,
		LivenessProbe:   s.Probes.Liveness,
		StartupProbe:    s.Probes.Startup,
		SecurityContext: restricted(s.SecurityContext),
	}
	// Secrets come first, so that env can use them as $(NAME).
	for _, v := range s.SecretEnv {
		key := &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: v.Secret}, Key: cmp.Or(v.Key, v.Name)}
		c.Env = append(c.Env, corev1.EnvVar{Name: v.Name, ValueFrom: &corev1.EnvVarSource{SecretKeyRef: key}})
	}
	for _, name := range slices.Sorted(maps.Keys(s.Env)) {
		c.Env = append(c.Env, corev1.EnvVar{Name: name, Value: s.Env[name]})
	}
	if s.Port != 0 {
		c.Ports = append(c.Ports, corev1.ContainerPort{Name: "http", ContainerPort: s.Port, Protocol: corev1.ProtocolTCP})
		check := corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(s.Port)}}
		if s.HealthPath != "" {
			check = corev1.ProbeHandler{HTTPGet: &corev1.HTTPGetAction{Path: s.HealthPath, Port: intstr.FromInt32(s.Port)}}
			c.LivenessProbe = cmp.Or(c.LivenessProbe, &corev1.Probe{ProbeHandler: check, FailureThreshold: 12})
		}
		c.ReadinessProbe = cmp.Or(c.ReadinessProbe, &corev1.Probe{ProbeHandler: check})
	}
	if s.InternalPort != 0 && s.InternalPort != s.Port {
		c.Ports = append(c.Ports, corev1.ContainerPort{Name: "internal", ContainerPort: s.InternalPort, Protocol: corev1.ProtocolTCP})
	}
	return c
}

// restricted fills in what the restricted Pod Security level asks, and a read-only root.
func restricted(c corev1.SecurityContext) *corev1.SecurityContext {
	if c.RunAsNonRoot == nil || *c.RunAsNonRoot {
		c.RunAsUser = cmp.Or(c.RunAsUser, new(int64(nonRoot)))
		c.RunAsGroup = cmp.Or(c.RunAsGroup, c.RunAsUser)
		c.RunAsNonRoot = cmp.Or(c.RunAsNonRoot, new(*c.RunAsUser != 0))
	}
	c.AllowPrivilegeEscalation = cmp.Or(c.AllowPrivilegeEscalation, c.Privileged, new(false))
	c.ReadOnlyRootFilesystem = cmp.Or(c.ReadOnlyRootFilesystem, new(true))
	c.SeccompProfile = cmp.Or(c.SeccompProfile, &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault})
	c.Capabilities = cmp.Or(c.Capabilities, &corev1.Capabilities{})
	if c.Capabilities.Drop == nil {
		c.Capabilities.Drop = []corev1.Capability{"ALL"}
	}
	return &c
}

func (d Definition) service(suffix string, kind corev1.ServiceType, portName string, port int32) *corev1.Service {
	return &corev1.Service{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
		ObjectMeta: d.meta(suffix),
		Spec: corev1.ServiceSpec{
			Type:     cmp.Or(kind, corev1.ServiceTypeClusterIP),
			Selector: d.selector(),
			Ports:    []corev1.ServicePort{{Name: portName, Port: port, TargetPort: intstr.FromInt32(port), Protocol: corev1.ProtocolTCP}},
		},
	}
}

func (d Definition) ingress() *networkingv1.Ingress {
	backend := networkingv1.IngressBackend{Service: &networkingv1.IngressServiceBackend{Name: d.Metadata.Name, Port: networkingv1.ServiceBackendPort{Number: d.Spec.Port}}}
	routes := &networkingv1.HTTPIngressRuleValue{Paths: []networkingv1.HTTPIngressPath{{Path: "/", PathType: new(networkingv1.PathTypePrefix), Backend: backend}}}
	ingress := &networkingv1.Ingress{
		TypeMeta:   metav1.TypeMeta{APIVersion: "networking.k8s.io/v1", Kind: "Ingress"},
		ObjectMeta: d.meta(""),
		Spec: networkingv1.IngressSpec{
			IngressClassName: d.Spec.IngressClassName,
			Rules:            []networkingv1.IngressRule{{Host: d.Spec.Host, IngressRuleValue: networkingv1.IngressRuleValue{HTTP: routes}}},
		},
	}
	if d.Spec.TLSSecret != "" {
		ingress.Spec.TLS = []networkingv1.IngressTLS{{Hosts: []string{d.Spec.Host}, SecretName: d.Spec.TLSSecret}}
	}
	return ingress
}
