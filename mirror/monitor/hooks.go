package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/message"
)

func (j Job) announceFailure(ctx context.Context, result *mirror.Result, exit int) error {
	if j.Config.Hooks.OnFailure == "" {
		return nil
	}
	variables := map[string]any{"DAY": result.Day, "EXIT": exit, "ERROR": message.Quote(summary(result)), "COMMIT": ""}
	if result.Commit != nil {
		variables["COMMIT"] = *result.Commit
	}
	return j.runHook(ctx, j.Config.Hooks.OnFailure, result, variables)
}

// runHook passes facts only through the environment and standard input, so that no vendor text becomes a command.
func (j Job) runHook(ctx context.Context, script string, input any, variables map[string]any) error {
	text, err := json.Marshal(input)
	if err != nil {
		return err
	}
	variables["REPOSITORY"], variables["CONFIG"] = j.Config.Repository, j.Config.Path
	hook := process{args: append(slices.Clone(shell), script), dir: j.Config.Dir(), timeout: j.Config.Hooks.Timeout, input: bytes.NewReader(append(text, '\n')), output: j.HookOutput}
	for name, value := range variables {
		hook.env = append(hook.env, fmt.Sprintf("DATAMIRROR_%s=%v", name, value))
	}
	return hook.run(ctx)
}
