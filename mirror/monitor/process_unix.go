//go:build unix

package monitor

import (
	"os/exec"
	"syscall"
)

var shell = []string{"/bin/sh", "-c"}

// stopChildrenToo gives the command a session of its own, so that it is killed
// whole, and so that ssh fails rather than wait at a prompt.
func stopChildrenToo(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	command.Cancel = func() error { return syscall.Kill(-command.Process.Pid, syscall.SIGKILL) }
}
