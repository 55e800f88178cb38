package service

import (
	"math"
	slashpath "path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
)

// Validate returns every problem of the definition.
func (d Definition) Validate() error {
	spec := field.NewPath("spec")
	return invalid.Join(slices.Concat(
		d.validateName(field.NewPath("metadata", "name")),
		d.Spec.validateContainer(spec),
		d.Spec.validateRouting(spec),
		d.Spec.Config.validateMount(spec.Child("config")),
		d.Spec.validateSecretEnv(spec.Child("secretEnv")),
		d.Spec.Config.validateFiles(spec.Child("config", "files")),
	))
}

func (d Definition) validateName(path *field.Path) field.ErrorList {
	longest := d.Metadata.Name
	if d.Spec.InternalPort != 0 {
		longest += internalSuffix
	}
	if len(validation.IsDNS1035Label(longest)) > 0 {
		return field.ErrorList{invalid.Sentence(path, "%q cannot name a Service; use up to 63 lower-case letters, digits and -, with a letter first", longest)}
	}
	return nil
}

func (s Spec) validateContainer(path *field.Path) (errs field.ErrorList) {
	if strings.TrimSpace(s.Image) == "" {
		errs = append(errs, invalid.Subject(path.Child("image"), "is missing"))
	}
	errs = append(errs, validatePort(s.Port, path.Child("port"))...)
	errs = append(errs, validatePort(s.InternalPort, path.Child("internalPort"))...)
	if s.Replicas != nil && *s.Replicas < 0 {
		errs = append(errs, invalid.Subject(path.Child("replicas"), "is negative"))
	}
	return errs
}

// validatePort takes 0 for a port that is left out.
func validatePort(port int32, path *field.Path) field.ErrorList {
	if port < 0 || port > math.MaxUint16 {
		return field.ErrorList{invalid.Subject(path, "must be from 1 to 65535")}
	}
	return nil
}

func (s Spec) validateRouting(path *field.Path) (errs field.ErrorList) {
	if s.Port == 0 && (s.Host != "" || s.HealthPath != "" || s.ServiceType != "") {
		errs = append(errs, invalid.Sentence(path.Child("port"), "spec.host, healthPath and serviceType need spec.port"))
	}
	if s.Host == "" && (s.TLSSecret != "" || s.IngressClassName != nil) {
		errs = append(errs, invalid.Sentence(path.Child("host"), "spec.tlsSecret and ingressClassName need spec.host"))
	}
	if !slices.Contains([]corev1.ServiceType{"", "ClusterIP", "NodePort", "LoadBalancer"}, s.ServiceType) {
		errs = append(errs, invalid.Subject(path.Child("serviceType"), "must be ClusterIP, NodePort or LoadBalancer"))
	}
	if s.HealthPath != "" && !slashpath.IsAbs(s.HealthPath) {
		errs = append(errs, invalid.Subject(path.Child("healthPath"), "must start with /"))
	}
	return errs
}

func (s Spec) validateSecretEnv(path *field.Path) (errs field.ErrorList) {
	for i, variable := range s.SecretEnv {
		if variable.Name == "" || variable.Secret == "" {
			errs = append(errs, invalid.Subject(path.Index(i), "needs a name and a secret"))
		}
		if _, twice := s.Env[variable.Name]; twice {
			errs = append(errs, invalid.Sentence(path.Index(i), "%s is in both spec.env and spec.secretEnv", variable.Name))
		}
	}
	return errs
}

func (c Config) validateMount(path *field.Path) (errs field.ErrorList) {
	if c.MountPath == "" {
		return nil
	}
	if !slashpath.IsAbs(c.MountPath) {
		errs = append(errs, invalid.Subject(path.Child("mountPath"), "must start with /"))
	}
	if slashpath.Clean(c.MountPath) == "/tmp" {
		errs = append(errs, invalid.Subject(path.Child("mountPath"), "cannot be /tmp, which is the pods' writable folder"))
	}
	if len(c.Files) == 0 {
		errs = append(errs, invalid.Subject(path, "has no files"))
	}
	return errs
}

func (c Config) validateFiles(path *field.Path) (errs field.ErrorList) {
	taken := map[string]bool{}
	for i, file := range c.Files {
		key := slashpath.Base(file)
		if len(validation.IsConfigMapKey(key)) > 0 {
			errs = append(errs, invalid.Sentence(path.Index(i), "the config file %q needs a name of letters, digits, -, _ and .", key))
		}
		if taken[key] {
			errs = append(errs, invalid.Sentence(path.Index(i), "two config files are called %s", key))
		}
		taken[key] = true
	}
	return errs
}
