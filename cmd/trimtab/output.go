package main

import (
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// outputFlag is -o. It is empty for text.
type outputFlag string

func (o *outputFlag) register(cmd *cobra.Command) {
	cmd.Flags().VarP(o, "output", "o", "json or yaml")
}

func (o *outputFlag) String() string { return string(*o) }
func (o *outputFlag) Type() string   { return "format" }

func (o *outputFlag) Set(value string) error {
	if value != "json" && value != "yaml" {
		return errors.New("it must be json or yaml")
	}
	*o = outputFlag(value)
	return nil
}

func printAs[T any](format outputFlag, value T) error {
	if format == "json" {
		encoder := json.NewEncoder(os.Stdout)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return encoder.Encode(value)
	}
	encoded, err := yaml.Marshal(value)
	if err == nil {
		_, err = os.Stdout.Write(encoded)
	}
	return err
}
