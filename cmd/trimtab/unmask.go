package main

import (
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trimtab-dev/trimtab/internal/secret/mask"
)

// unmaskFlag is for the commands whose user has read the secret values anyway.
type unmaskFlag bool

func (u *unmaskFlag) register(cmd *cobra.Command) {
	cmd.Flags().BoolVar((*bool)(u), "unmask-errors", false, "print all the words of an error, which may quote secret values")
}

// of returns an error as it is to be printed.
func (u unmaskFlag) of(err error) error {
	masked, isMasked := errors.AsType[*mask.Error](err)
	if !bool(u) || !isMasked {
		return err
	}
	return errors.New(strings.Replace(err.Error(), masked.Masked, masked.Unmasked, 1))
}
