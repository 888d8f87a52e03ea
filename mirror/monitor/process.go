package monitor

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/datamirror/datamirror/mirror/config"
)

// process is a program that must not hold the mirror's lock for ever.
type process struct {
	args, env []string
	dir       string
	timeout   config.Duration
	input     io.Reader
	output    io.Writer
}

func (p process) run(ctx context.Context) error {
	ctx, cancel := context.WithTimeoutCause(ctx, time.Duration(p.timeout), fmt.Errorf("stopped after the timeout of %s", p.timeout))
	defer cancel()
	command := exec.CommandContext(ctx, p.args[0], p.args[1:]...)
	command.Dir, command.Env = p.dir, append(os.Environ(), p.env...)
	command.Stdin, command.Stdout, command.Stderr = p.input, p.output, p.output
	// A child that it left running may keep its pipes open.
	command.WaitDelay = time.Second
	stopChildrenToo(command)
	err := command.Run()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}
