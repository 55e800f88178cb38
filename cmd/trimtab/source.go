package main

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

const sourceHelp = `

SOURCE is a directory or a git URL (https, ssh or file). A directory with --ref
is read as a git repository.`

// sourceFlags are those of the commands that take a SOURCE.
type sourceFlags struct {
	job     trimsync.Job
	options source.Options
	memory  resource.QuantityValue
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
		return nil
	}
	s.memory.Quantity = *resource.NewQuantity(limit.RenderMemory, resource.BinarySI)
	flags := cmd.Flags()
	flags.StringVar(&s.job.Ref, "ref", "", "git branch, tag or commit (default: the default branch)")
	flags.StringVar(&s.job.Path, "path", ".", "path in the source of its trimtab.yaml, or of its one App")
	flags.StringVar(&s.job.Name, "name", "", "name of the source (default: from its repository or folder, and --path)")
	flags.StringVar(&s.job.App, "app", "", "only this App; no other is changed or pruned")
	flags.DurationVar(&s.job.Render.Timeout, "render-timeout", limit.RenderTimeout, "time limit of one App's render")
	flags.Var(&s.memory, "render-memory", "memory limit of one kustomize build")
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
