// Command trimtab-sandbox runs a local Kubernetes control plane for trying and
// testing trimtab.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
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
	cmd := &cobra.Command{
		Use:   "trimtab-sandbox",
		Short: "Run a real Kubernetes control plane on loopback, with simulated pods",
		Long: `Runs kube-apiserver and kube-controller-manager over an embedded etcd until it
is interrupted. Pods are simulated: no container runs. Once the cluster is
ready, the line that points kubectl and trimtab at it is printed.`,
		Example:      "  trimtab-sandbox --dir /tmp/sandbox",
		Args:         cobra.NoArgs,
		SilenceUsage: true,
		RunE:         func(cmd *cobra.Command, _ []string) error { return serve(cmd, options) },
	}
	cmd.CompletionOptions.DisableDefaultCmd = true
	cmd.Flags().StringVar(&options.Dir, "dir", "", "folder for the kubeconfig and logs (default: a temporary one, removed on exit)")
	cmd.Flags().BoolVar(&options.NoControllers, "no-controllers", false, "run the API server alone")
	cmd.Flags().BoolVar(&options.Audit, "audit", false, "write audit.log in the folder")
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

func serve(cmd *cobra.Command, options sandbox.Options) error {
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
	<-cmd.Context().Done()
	return nil
}
