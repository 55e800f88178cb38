package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/catalog/demand"
	"github.com/trimtab-dev/trimtab/internal/limit"
	"github.com/trimtab-dev/trimtab/internal/terminal"
	"github.com/trimtab-dev/trimtab/internal/wording"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
	"github.com/trimtab-dev/trimtab/sync/diff"
)

type deployFlags struct {
	deployment demand.Deployment
	files, env []string
	replicas   int32
	timeout    timeoutFlag
	output     outputFlag
}

func deployCommand(g *globalFlags) *cobra.Command {
	var f deployFlags
	cmd := &cobra.Command{
		Use:   "deploy NAME (-f FILE | --image I --port P | --selector SEL --port P)",
		Short: "Apply and register an App that no source declares",
		Long: `Applies manifests or runs an image, then registers the result: it is listed, has a
Service if --port is given, and its URL is printed. The same call again changes
nothing. A running daemon repairs its drift, and tears it down after --ttl.`,
		Example: `  trimtab deploy cache --image valkey/valkey:8 --port 6379 --ttl 2h --wait
  trimtab deploy notebook -f notebook.yaml --port 8888 --owner ci-1234
  trimtab deploy workers --selector app=worker --port 9000`,
		Args: takes(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			ctx, cancel := f.timeout.bound(cmd.Context())
			defer cancel()
			f.deployment.Name = args[0]
			ifGiven(g, "replicas", &f.deployment.Replicas, &f.replicas)
			return f.run(ctx, g)
		},
	}
	flags := cmd.Flags()
	flags.StringArrayVarP(&f.files, "filename", "f", nil, "one `file` of manifests, a folder of them, a kustomization or a chart; - is standard input")
	flags.StringVar(&f.deployment.Image, "image", "", "image to run")
	flags.StringArrayVar(&f.env, "env", nil, "`NAME=VALUE`, an environment variable for --image; may be repeated")
	flags.Int32Var(&f.replicas, "replicas", 1, "pods of --image")
	flags.Int32Var(&f.deployment.Port, "port", 0, "port of the Service that is put before the pods")
	flags.StringVarP(&f.deployment.Selector, "selector", "l", "", "labels of the pods, which may be somebody else's")
	flags.StringVar(&f.deployment.TTL, "ttl", "", "tear it down after this `duration`, such as 2h (default: never)")
	flags.StringVar(&f.deployment.Owner, "owner", "", "whom it is for (default: you); an App of another owner is left alone")
	flags.BoolVar(&f.deployment.Adopt, "adopt", false, "take over objects that exist and that no App owns")
	flags.BoolVar(&f.deployment.Wait, "wait", false, "wait until it is healthy, and fail if it is not")
	flags.BoolVar(&f.deployment.DryRun, "dry-run", false, "list what would be done, and change nothing")
	f.timeout.register(cmd)
	f.output.register(cmd)
	return cmd
}

func (f *deployFlags) run(ctx context.Context, g *globalFlags) error {
	f.deployment.Env = map[string]string{}
	for _, assignment := range f.env {
		name, value, assigned := strings.Cut(assignment, "=")
		f.deployment.Env[name] = value
		if !assigned {
			return usageError("--env: write it as NAME=VALUE")
		}
	}
	c, err := g.setup()
	if err != nil {
		return err
	}
	f.deployment.Namespace = g.namespace
	if c.Config.AdHoc.ServiceAccount == "" {
		ofContext, _, _ := c.Loader(c.Destinations(nil)[0]).Namespace() // connecting reports the error
		f.deployment.Namespace = cmp.Or(f.deployment.Namespace, ofContext)
	}
	options := demand.DeployOptions{Progress: g.progress(place{source: trimsync.AdHoc})}
	if len(f.files) > 1 {
		return usageError("--filename is given %d times; put the files in one folder, or give them together on standard input", len(f.files))
	} else if len(f.files) == 1 {
		done, err := readManifests(ctx, f.files[0], &options)
		if err != nil {
			return fmt.Errorf("--filename: %w", err)
		}
		defer done()
	}
	deployed, err := demand.Deploy(ctx, g.who, c, f.deployment, options)
	if _, wrong := errors.AsType[demand.InvalidError](err); wrong {
		return exitError{exitUsage, err}
	}
	if err != nil {
		return err
	}
	if err := f.print(deployed); err != nil || deployed.Error == "" {
		return err
	}
	return errors.New(deployed.Error)
}

func readManifests(ctx context.Context, name string, into *demand.DeployOptions) (done func(), err error) {
	input, title := os.Stdin, "standard input"
	if info, err := os.Stat(name); err == nil && info.IsDir() {
		folder, err := source.Open(name, source.Options{})
		if err != nil {
			return nil, err
		}
		into.Path = "."
		into.Files, err = folder.Snapshot(ctx)
		return func() { _ = folder.Close() }, err
	}
	if name != "-" {
		input, err = os.Open(name)
		if err != nil {
			return nil, err
		}
		defer input.Close()
		title = filepath.Base(name)
	}
	content, err := io.ReadAll(io.LimitReader(input, limit.FileBytes+1))
	if len(content) > limit.FileBytes {
		return nil, fmt.Errorf("%s is past the limit of %d MiB; split it into a folder of files", title, limit.FileBytes>>20)
	}
	into.Files = demand.File(title, content)
	into.Path = title
	return func() {}, err
}

// print leaves the URL alone on standard output.
func (f *deployFlags) print(deployed demand.Deployed) error {
	if f.output != "" {
		return printAs(f.output, deployed)
	}
	// A real deploy has told them as it went.
	if f.deployment.DryRun {
		terminal.On(os.Stderr).Remarks(diff.Plan{App: f.deployment.Name, Notices: deployed.Notices})
	}
	for i, step := range []demand.Step{deployed.Apply, deployed.Register} {
		if f.deployment.DryRun {
			plan := diff.Plan{App: f.deployment.Name}
			for _, c := range step.Changes {
				plan.Changes = append(plan.Changes, diff.Change{Object: c.Key, Action: c.Action, Reason: c.Reason})
			}
			terminal.On(os.Stdout).Changes(plan)
		}
		line := fmt.Sprintf("%s: %s, %s", []string{"Apply", "Register"}[i], step.Outcome, wording.Count(len(step.Changes), "change"))
		if step.Message != "" && step.Outcome != demand.Failed {
			line += "; " + step.Message
		}
		fmt.Fprintln(os.Stderr, line+".")
	}
	if deployed.URL != "" && deployed.Error == "" && !f.deployment.DryRun {
		fmt.Println(deployed.URL)
	}
	return nil
}
