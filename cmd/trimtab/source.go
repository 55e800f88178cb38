package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/trimtab-dev/trimtab/internal/access"
	"github.com/trimtab-dev/trimtab/internal/encrypted"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/internal/vars"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

const sourceHelp = `

SOURCE is a directory or a git URL (https, ssh or file). A directory with --ref
is read as a git repository.`

// sourceFlags are those of the commands that take a SOURCE.
type sourceFlags struct {
	job        trimsync.Job
	options    source.Options
	memory     resource.QuantityValue
	vars       []string
	ageKeyFile string
	// daemon is true for run, which reaches no other host unless it is told to.
	daemon bool
}

func (s *sourceFlags) register(cmd *cobra.Command) {
	cmd.Long += sourceHelp
	cmd.Args = func(_ *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("give one SOURCE, a directory or a git URL; %d were given", len(args))
		}
		if err := naming.Check(s.job.Name); err != nil && s.job.Name != "" {
			return fmt.Errorf("--name: %w", err)
		}
		if s.job.Render.Timeout <= 0 || s.memory.Value() <= 0 {
			return fmt.Errorf("--render-timeout and --render-memory must be above zero, not %s and %s", s.job.Render.Timeout, &s.memory)
		}
		return s.checkRendering()
	}
	s.memory.Quantity = *resource.NewQuantity(limit.RenderMemory, resource.BinarySI)
	flags := cmd.Flags()
	flags.StringVar(&s.job.Ref, "ref", "", "git branch, tag, commit or range of tags such as ^1.2 (default: the default branch)")
	flags.StringVar(&s.job.Path, "path", ".", "path in the source of its trimtab.yaml, or of its one App")
	flags.StringVar(&s.job.Name, "name", "", "name of the source (default: from its repository or folder, and --path)")
	flags.StringVar(&s.job.App, "app", "", "only this App; no other is changed or pruned")
	flags.DurationVar(&s.job.Render.Timeout, "render-timeout", limit.RenderTimeout, "time limit of one App's render")
	flags.Var(&s.memory, "render-memory", "memory limit of one kustomize or Helm render")
	flags.StringArrayVar(&s.vars, "var", nil, "`NAME=VALUE`, a variable of the cluster, for Apps that have vars or varsFrom; may be repeated")
	flags.StringVar(&s.ageKeyFile, "age-key-file", "", "age keys that decrypt SOPS files (default: where sops looks)")
	flags.StringSliceVar(&s.options.AllowedHosts, "allow-host", nil,
		"`HOST` that bases, submodules and charts may come from, besides the source's own; * matches anything (default: any, but for run none)")
}

func (s *sourceFlags) checkRendering() error {
	s.job.Vars = map[string]string{}
	for _, assignment := range s.vars {
		name, value, assigned := strings.Cut(assignment, "=")
		if err := vars.CheckOwnName(name); err != nil || !assigned {
			return fmt.Errorf("--var: %w", cmp.Or(err, errors.New("write it as NAME=VALUE")))
		}
		s.job.Vars[name] = value
	}
	for _, host := range s.options.AllowedHosts {
		if err := access.CheckPattern(host); err != nil {
			return fmt.Errorf("--allow-host: %w", err)
		}
	}
	if s.options.AllowedHosts == nil && !s.daemon {
		s.options.AllowedHosts = []string{"*"}
	}
	s.job.AgeKeys = func() (string, error) { return encrypted.Keys(s.ageKeyFile) }
	return nil
}

func (s *sourceFlags) registerAdopt(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&s.job.Adopt, "adopt", false, "take objects over from Flux, Argo CD, Helm, kapp and Config Sync")
}

// open returns the job, whose Source the caller must close.
func (s *sourceFlags) open(location string) (job trimsync.Job, err error) {
	job, s.options.Ref = s.job, s.job.Ref
	job.Render.Memory = s.memory.Value()
	job.Source, err = source.Open(location, s.options)
	return job, err
}

// withJob connects, opens the source, and runs do.
func (s *sourceFlags) withJob(cmd *cobra.Command, g *globalFlags, location string, do func(*trimsync.Cluster, trimsync.Job) error) error {
	cluster, err := g.connect(cmd.Context())
	if err != nil {
		return err
	}
	return s.onCluster(cluster, g, location, do)
}

func (s *sourceFlags) onCluster(cluster *trimsync.Cluster, g *globalFlags, location string, do func(*trimsync.Cluster, trimsync.Job) error) error {
	job, err := s.open(location)
	if err != nil {
		return err
	}
	defer job.Source.Close()
	if job.Namespace, _, err = g.clientConfig().Namespace(); err != nil {
		return err
	}
	return do(cluster, job)
}

// timeoutFlag bounds a one-shot command.
type timeoutFlag struct{ time.Duration }

func (t *timeoutFlag) register(cmd *cobra.Command) {
	cmd.Flags().DurationVar(&t.Duration, "timeout", 10*time.Minute, "give up after this long; 0 never does")
}

func (t *timeoutFlag) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	if t.Duration == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, t.Duration, fmt.Errorf("gave up after the --timeout of %s; running it again goes on from here", t.Duration))
}
