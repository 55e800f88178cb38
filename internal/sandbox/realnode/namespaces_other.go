//go:build !linux

package realnode

import "syscall"

// Only Linux has namespaces, which Check says before they are asked for.
func namespaces() *syscall.SysProcAttr { return nil }
