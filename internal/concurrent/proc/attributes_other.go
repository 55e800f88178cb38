//go:build !linux

package proc

import "syscall"

// Only Linux can end a child when its parent is killed.
func tieToParent(*syscall.SysProcAttr) {}
