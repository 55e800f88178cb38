package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/fetch/access"
	"github.com/trimtab-dev/trimtab/internal/fetch/download"
	"github.com/trimtab-dev/trimtab/internal/fetch/mirror"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/manifest/vars"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/internal/setup"
	"github.com/trimtab-dev/trimtab/source"
)

var sourceHelp = `

SOURCE is a directory, or the URL of an OCI artifact or a git repository
(` + strings.Join(source.Schemes(), ", ") + `). A directory with --ref is read as a git
repository. With --config, SOURCE may be the name of one of its sources, and
without a SOURCE all of them are meant.`

// sourceFlags are those of the commands that take a SOURCE.
type sourceFlags struct {
	global                                     *globalFlags
	location, ref, path, name, app, ageKeyFile string
	dialect                                    string
	assignments, allowedHosts                  []string
	publicKeyFiles, mirrors                    []string
	adopt                                      bool
	timeout                                    time.Duration
	memory                                     resource.QuantityValue
}

func (s *sourceFlags) register(cmd *cobra.Command) {
	cmd.Long += sourceHelp
	cmd.Args = func(_ *cobra.Command, args []string) error { return s.check(args) }
	s.memory.Quantity = *resource.NewQuantity(limit.RenderMemory, resource.BinarySI)
	flags := cmd.Flags()
	flags.StringVar(&s.ref, "ref", "", "branch, tag, commit, digest or range of tags such as ^1.2 (default: the default branch, or an artifact's latest)")
	flags.StringArrayVar(&s.publicKeyFiles, "public-key", nil, "`FILE` with a cosign public key; an artifact that none of them signed is refused; may be repeated")
	flags.StringVar(&s.dialect, "dialect", string(v1alpha1.DialectTrimtab), "the tool that the source is written for: trimtab, flux or argocd")
	flags.StringVar(&s.path, "path", ".", "path in the source of its trimtab.yaml, or of its one App")
	flags.StringVar(&s.name, "name", "", "name of the source (default: from its repository or folder, and --path)")
	flags.StringVar(&s.app, "app", "", "only this App; no other is changed or pruned")
	flags.DurationVar(&s.timeout, "render-timeout", limit.RenderTimeout, "time limit of one kustomize or Helm render")
	flags.Var(&s.memory, "render-memory", "memory limit of one kustomize or Helm render")
	flags.StringArrayVar(&s.assignments, "var", nil, "`NAME=VALUE`, a variable of the cluster, for Apps that have vars or varsFrom; may be repeated")
	flags.StringVar(&s.ageKeyFile, "age-key-file", "", "age keys that decrypt SOPS files (default: where sops looks)")
	flags.StringSliceVar(&s.allowedHosts, "allow-host", nil,
		"`HOST` that bases, submodules and charts may come from, besides the source's own; * matches anything (default: any, but for run none)")
	flags.StringArrayVar(&s.mirrors, "mirror", nil, "`FROM=TO` fetches the remotes whose URLs start with FROM from TO; may be repeated")
}

func (s *sourceFlags) registerAdopt(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.adopt, "adopt", false, "take objects over from Flux, Argo CD, Helm, kapp and Config Sync")
}

func (s *sourceFlags) check(args []string) error {
	if len(args) > 1 || len(args) == 0 && s.global.config == "" {
		return fmt.Errorf("give one SOURCE, a directory or a URL, or a --config; %d were given", len(args))
	}
	s.location = strings.Join(args, "")
	if len(args) == 1 && s.location == "" {
		return errors.New("the SOURCE is an empty string; give a directory or a URL")
	}
	if err := naming.Check(s.name); err != nil && s.name != "" {
		return fmt.Errorf("--name: %w", err)
	}
	if s.timeout <= 0 || s.memory.Value() <= 0 {
		return fmt.Errorf("--render-timeout and --render-memory must be above zero, not %s and %s", s.timeout, &s.memory)
	}
	for _, assignment := range s.assignments {
		name, _, assigned := strings.Cut(assignment, "=")
		if err := vars.CheckOwnName(name); err != nil || !assigned {
			return fmt.Errorf("--var: %w", cmp.Or(err, errors.New("write it as NAME=VALUE")))
		}
	}
	for _, host := range s.allowedHosts {
		if err := access.CheckPattern(host); err != nil {
			return fmt.Errorf("--allow-host: %w", err)
		}
	}
	if err := v1alpha1.Dialect(s.dialect).Check(); err != nil {
		return fmt.Errorf("--dialect: %w", err)
	}
	if slices.Contains(s.publicKeyFiles, "") {
		return errors.New("--public-key is an empty string; give the .pub file that cosign writes")
	}
	if _, err := parseMirrors(s.mirrors); err != nil {
		return err
	}
	return s.splitArtifact()
}

// splitArtifact moves a :TAG or @DIGEST from the end of SOURCE to the ref, so that it wins over a Configuration as --ref does.
func (s *sourceFlags) splitArtifact() error {
	if !strings.HasPrefix(s.location, "oci://") {
		return nil
	}
	reference, err := download.ParseReference(s.location, s.ref)
	if err != nil {
		return fmt.Errorf("SOURCE: %w", err)
	}
	s.location = reference.URL
	s.ref = reference.Ref()
	return nil
}

// parseMirrors quotes no URL in an error, since it may hold a password.
func parseMirrors(flags []string) (mirrors []v1alpha1.Mirror, err error) {
	for _, flag := range flags {
		from, to, paired := strings.Cut(flag, "=")
		if !paired {
			return nil, errors.New("--mirror: write it as FROM=TO")
		}
		if _, err := os.Stat(to); err == nil || strings.HasPrefix(to, ".") || strings.HasPrefix(to, "/") {
			to = asURL(to)
		}
		if err := mirror.CheckFrom(from); err != nil {
			return nil, fmt.Errorf("--mirror: FROM %w", err)
		}
		if err := mirror.CheckTo(to); err != nil {
			return nil, fmt.Errorf("--mirror: TO %w", err)
		}
		mirrors = append(mirrors, v1alpha1.Mirror{From: from, To: to})
	}
	return mirrors, nil
}

// overlay leaves in the Configuration the sources that are meant, as the flags say.
func (s *sourceFlags) overlay(c setup.Setup) error {
	g := s.global
	if err := s.choose(c); err != nil {
		return err
	}
	for _, flag := range []string{"app", "path", "ref"} {
		if g.given.Changed(flag) && len(c.Config.Sources) > 1 {
			return usageError("--%s needs one source; name it as SOURCE", flag)
		}
	}
	ifGiven(g, "render-timeout", &c.Config.Render.Timeout, &metav1.Duration{Duration: s.timeout})
	ifGiven(g, "render-memory", &c.Config.Render.Memory, &s.memory.Quantity)
	mirrors, _ := parseMirrors(s.mirrors) // check has parsed them
	for i := range c.Config.Sources {
		source := &c.Config.Sources[i]
		ifGiven(g, "path", &source.Path, s.path)
		ifGiven(g, "adopt", &source.Adopt, s.adopt)
		ifGiven(g, "age-key-file", &source.AgeKeyFile, s.ageKeyFile)
		ifGiven(g, "allow-host", &source.AllowedHosts, s.allowedHosts)
		ifGiven(g, "dialect", &source.Dialect, v1alpha1.Dialect(s.dialect))
		ifGiven(g, "mirror", &source.Mirrors, mirrors)
		if err := s.overlayRef(source); err != nil {
			return err
		}
	}
	for i, cluster := range c.Config.Clusters {
		c.Config.Clusters[i].Vars = map[string]string{}
		maps.Copy(c.Config.Clusters[i].Vars, cluster.Vars)
		for _, assignment := range s.assignments {
			name, value, _ := strings.Cut(assignment, "=")
			c.Config.Clusters[i].Vars[name] = value
		}
	}
	return nil
}

// overlayRef sets what differs by the kind of source.
func (s *sourceFlags) overlayRef(source *v1alpha1.Source) error {
	g := s.global
	switch {
	case source.OCI != nil:
		ifGiven(g, "public-key", &source.OCI.PublicKeyFiles, s.publicKeyFiles)
		if s.ref != "" || g.given.Changed("ref") {
			reference, _ := download.ParseReference(source.OCI.URL, "") // it has been checked
			source.OCI.URL = reference.URL
			source.OCI.Ref = s.ref
		}
	case len(s.publicKeyFiles) > 0:
		return usageError("--public-key is only for oci:// sources; name one as SOURCE, or check commits with git.signingKeyFiles in a --config")
	case source.Git != nil:
		ifGiven(g, "ref", &source.Git.Ref, s.ref)
	case s.ref != "" && source.Directory != nil:
		return usageError("--ref: the source %s is a directory; to read it as git, give its path as SOURCE and --name %[1]s", source.Name)
	}
	return nil
}

// choose finds the source that SOURCE or --name means, or makes one.
func (s *sourceFlags) choose(c setup.Setup) error {
	name := cmp.Or(s.name, s.location)
	named := slices.IndexFunc(c.Config.Sources, func(source v1alpha1.Source) bool { return source.Name == name })
	switch {
	case name == "":
		return nil
	case named >= 0 && (s.location == "" || s.location == name):
		c.Config.Sources = c.Config.Sources[named : named+1]
		return nil
	case s.location == "":
		return usageError("--name: the Configuration has no source %s; trimtab config print lists them", name)
	}
	given, location, err := s.fromLocation(c)
	if named < 0 && s.name == "" {
		named = slices.IndexFunc(c.Config.Sources, func(source v1alpha1.Source) bool {
			return locationOf(source) == location && (!s.global.given.Changed("path") || path.Clean(source.Path) == path.Clean(s.path))
		})
	}
	_, unreadable := os.Stat(location)
	isAbsent := given.Directory != nil && errors.Is(unreadable, fs.ErrNotExist)
	if named < 0 && s.global.config != "" && isAbsent && naming.Check(s.location) == nil {
		return usageError("%s is neither a directory nor a source of the Configuration; trimtab config print lists those", s.location)
	}
	if named >= 0 { // it keeps its rights, and at its own location its credentials
		configured := c.Config.Sources[named]
		if locationOf(configured) != location {
			configured.Git = given.Git
			configured.OCI = given.OCI
			configured.Directory = given.Directory
		}
		given = configured
	}
	c.Config.Sources = []v1alpha1.Source{given}
	return err
}

func (s *sourceFlags) fromLocation(c setup.Setup) (given v1alpha1.Source, location string, err error) {
	opened, err := source.Open(s.location, source.Options{Ref: s.ref})
	if err != nil {
		return given, "", err
	}
	defer opened.Close()
	given = v1alpha1.Source{Name: s.name, Given: true}
	location = opened.Location()
	switch {
	case strings.HasPrefix(location, "file://"):
		given.Git = &v1alpha1.Git{URL: location}
	case strings.HasPrefix(location, "oci://"):
		given.OCI = &v1alpha1.OCI{URL: s.location}
	case strings.Contains(location, "://"):
		given.Git = &v1alpha1.Git{URL: s.location}
	default:
		given.Directory = &v1alpha1.Directory{Path: location}
	}
	if s.global.config == "" {
		given.Namespace, _, _ = c.Loader(c.Config.Clusters[0]).Namespace() // connecting reports the error
	}
	return given, location, nil
}

func locationOf(s v1alpha1.Source) string {
	if s.Directory != nil {
		return s.Directory.Path
	}
	if s.OCI != nil {
		reference, _ := download.ParseReference(s.OCI.URL, "") // the Configuration is valid
		return reference.Location()
	}
	opened, err := source.Open(s.Git.URL, source.Options{})
	if err != nil {
		return ""
	}
	defer opened.Close()
	return opened.Location()
}
