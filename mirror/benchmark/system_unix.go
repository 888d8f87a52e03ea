//go:build unix

package main

import (
	"io/fs"
	"os/exec"
	"syscall"
)

// cancelChildrenToo keeps a capped git gc from leaving its repack running.
func cancelChildrenToo(process *exec.Cmd) {
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
}

func flushDisks() error { return exec.Command("sync").Run() }

func sizeOnDisk(info fs.FileInfo) int64 { return info.Sys().(*syscall.Stat_t).Blocks * 512 }
