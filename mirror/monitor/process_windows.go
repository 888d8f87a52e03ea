package monitor

import (
	"os/exec"
	"strconv"
)

var shell = []string{"powershell.exe", "-NoProfile", "-NonInteractive", "-Command"}

func stopChildrenToo(command *exec.Cmd) {
	command.Cancel = func() error {
		return exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(command.Process.Pid)).Run()
	}
}
