package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/config"
	"github.com/trimtab-dev/trimtab/internal/wording"
)

func configCommand(g *globalFlags) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "config",
		Short:   "Check, print or describe the Configuration",
		Example: "  trimtab config validate --config trimtab-config.yaml",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return usageError("config needs one of validate, print and schema")
		},
	}
	cmd.AddCommand(validateCommand(g), printCommand(g), &cobra.Command{
		Use:     "schema",
		Short:   "Print the JSON Schema of the Configuration, trimtab.yaml and ServiceDefinitions, for editors",
		Example: "  trimtab config schema > trimtab.schema.json",
		Args:    cobra.NoArgs,
		Run:     func(*cobra.Command, []string) { fmt.Print(config.Schema) },
	})
	return cmd
}

func validateCommand(g *globalFlags) *cobra.Command {
	return &cobra.Command{
		Use:     "validate --config F",
		Short:   "List every problem of a Configuration",
		Long:    "It needs no cluster, and reads none of the files that the Configuration names.",
		Example: "  trimtab config validate --config /etc/trimtab",
		Args: func(_ *cobra.Command, args []string) error {
			if g.config == "" || len(args) > 0 {
				return errors.New("name the file or folder with --config")
			}
			return nil
		},
		RunE: func(*cobra.Command, []string) error {
			c, err := g.setup()
			if err == nil {
				fmt.Printf("%s is valid: %s, %s.\n", g.config, wording.Count(len(c.Config.Sources), "source"), wording.Count(len(c.Config.Clusters), "cluster"))
			}
			return err
		},
	}
}

func printCommand(g *globalFlags) *cobra.Command {
	var output outputFlag
	f := runFlags{source: sourceFlags{global: g}}
	cmd := &cobra.Command{
		Use:     "print",
		Short:   "Print the Configuration that run would use, with flags and defaults, and no secrets",
		Example: "  trimtab config print --config /etc/trimtab --interval 1m",
		RunE: func(*cobra.Command, []string) error {
			c, err := g.setup(f.source.overlay, f.overlay)
			if err != nil {
				return err
			}
			return printAs(cmp.Or(output, "yaml"), config.Printable(c.Config))
		},
	}
	f.source.register(cmd)
	f.source.registerAdopt(cmd)
	f.registerOwn(cmd.Flags())
	cmd.Args = cobra.NoArgs
	cmd.Long = ""
	output.register(cmd)
	return cmd
}
