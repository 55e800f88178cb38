package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"
)

// version is set at link time.
var version = "dev"

// A plain go build or go install knows its commit.
func init() {
	if info, ok := debug.ReadBuildInfo(); ok && version == "dev" && strings.HasPrefix(info.Main.Version, "v") {
		version = info.Main.Version
	}
}

func versionCommand() *cobra.Command {
	var output outputFlag
	cmd := &cobra.Command{
		Use:     "version",
		Short:   "Print the version",
		Example: "  trimtab version",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if output != "" {
				return printAs(output, map[string]string{"version": version, "go": runtime.Version(), "platform": platform})
			}
			_, err := fmt.Printf("trimtab %s (%s, %s)\n", version, runtime.Version(), platform)
			return err
		},
	}
	output.register(cmd)
	return cmd
}
