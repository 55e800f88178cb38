// Command trimtab-sandbox runs a local Kubernetes control plane for trying and
// testing trimtab.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/internal/sandbox/realnode"
	"github.com/trimtab-dev/trimtab/internal/sandbox/tools"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := rootCommand().ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	var options sandbox.Options
	var node nodeFlags
	cmd := &cobra.Command{
		Use:   "trimtab-sandbox",
		Short: "Run a real Kubernetes control plane on loopback, with a simulated node or a real one",
		Long: `Runs kube-apiserver and kube-controller-manager over an embedded etcd until it
is interrupted. Once the cluster is ready, the line that points kubectl and
trimtab at it is printed.

By default, pods are simulated and no container runs. With --node real, a kubelet
and containerd run them, on Linux, in namespaces of their own that reach nothing
outside. Pods can use the image ` + realnode.Busybox + `, and those of --image.`,
		Example: `  trimtab-sandbox --dir /tmp/sandbox
  docker save --output web.tar web:1 && trimtab-sandbox --node real --image web.tar`,
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			options.RealNode, err = node.parse()
			if err != nil {
				return err
			}
			return serve(cmd, options)
		},
	}
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.Flags().StringVar(&options.Dir, "dir", "", "folder for the kubeconfig and logs (default: a temporary one, removed on exit)")
	cmd.Flags().BoolVar(&options.NoControllers, "no-controllers", false, "run the API server alone")
	cmd.Flags().BoolVar(&options.Audit, "audit", false, "write audit.log in the folder")
	cmd.Flags().StringVar(&node.kind, "node", "simulated", "simulated, or real for a kubelet and containerd")
	cmd.Flags().StringArrayVar(&node.options.Images, "image", nil, "load the images of an archive, as docker save writes it, into the real node (repeatable)")
	cmd.Flags().IntSliceVar(&node.options.HostPorts, "host-port", nil, "let the real node's pods reach this port of 127.0.0.1, at "+realnode.Address+" (repeatable)")
	cmd.AddCommand(&cobra.Command{
		Use:     "tool NAME",
		Short:   "Print the path of a program that the demo or the tests use, fetching it if need be",
		Example: "  trimtab-sandbox tool kubectl",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			path, err := tools.Pinned(cmd.Context(), args[0])
			if err == nil {
				fmt.Fprintln(cmd.OutOrStdout(), path)
			}
			return err
		},
	})
	return cmd
}

type nodeFlags struct {
	kind    string
	options sandbox.RealNode
}

// parse returns nil for the simulated node.
func (f nodeFlags) parse() (*sandbox.RealNode, error) {
	switch {
	case f.kind == "real":
		return &f.options, nil
	case f.kind != "simulated":
		return nil, fmt.Errorf("--node is %q; it must be simulated or real", f.kind)
	case len(f.options.Images) > 0 || len(f.options.HostPorts) > 0:
		return nil, errors.New("--image and --host-port need --node real")
	}
	return nil, nil
}

func serve(cmd *cobra.Command, options sandbox.Options) error {
	// What fails here has no logs to keep.
	if err := options.Check(cmd.Context()); err != nil {
		return err
	}
	temporary := options.Dir == ""
	if temporary {
		dir, err := os.MkdirTemp("", "trimtab-sandbox-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		options.Dir = dir
	}
	s, err := sandbox.Start(cmd.Context(), options)
	if err != nil && temporary {
		return fmt.Errorf("%w; to keep the logs, run it again with --dir", err)
	}
	if err != nil {
		return err
	}
	defer s.Close()
	fmt.Fprintf(cmd.OutOrStdout(), "export KUBECONFIG=%q\n", s.Kubeconfig())
	fmt.Fprintln(cmd.ErrOrStderr(), "The sandbox is ready. Ctrl-C stops it.")
	return s.Wait(cmd.Context())
}
