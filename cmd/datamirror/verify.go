package main

import (
	"context"
	"errors"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/monitor"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/report/checkreport"
	"github.com/datamirror/datamirror/mirror/verify"
)

type verifyCommand struct {
	Deep           bool   `xor:"remote" help:"Download the files and compare their bytes."`
	Offline        bool   `xor:"remote" help:"Leave the remote out."`
	Anchor         string `placeholder:"COMMIT" help:"Prove that history descends from this id, check the signatures since, and list the commits that no sync made."`
	AllowedSigners string `placeholder:"FILE" help:"The keys that may sign, in ssh-keygen's format. The default is the config's signing_key."`
	JSON           bool   `help:"Print one JSON object."`
}

func (*verifyCommand) Help() string {
	return `Changes nothing. Exits 3 if there is a finding, and says how to repair each. Inside a clone, bare or not, it needs no config and no network.

Examples:

	datamirror verify
	datamirror verify --deep --json
	datamirror verify --anchor 3f2a9c1e5b7d --allowed-signers signers.txt`
}

func (c *verifyCommand) Run(e *environment) error {
	m, err := e.openForReading()
	if err != nil {
		return err
	}
	defer m.Close()
	options := verify.Options{Deep: c.Deep, Anchor: c.Anchor, AllowedSigners: c.AllowedSigners, Now: e.now}
	switch {
	case c.Offline:
		options.NoRemote = "--offline"
	case m.Config.Remote == "" && c.Deep:
		return hint.Usage(hint.With(errors.New("--deep needs the remote, and no config names one"), "name the config with --config"))
	case m.Config.Remote == "":
		options.NoRemote = "no config names one"
	default:
		options.Connect = func(context.Context) (monitor.Source, error) { return e.connect(m.Config, m.Config.Remote) }
	}
	found, err := verify.Run(e.ctx, m, options)
	if err != nil {
		return err
	}
	if c.JSON {
		err = report.NewJSONEncoder(e.stdout).Encode(found)
	} else {
		checkreport.Verify(e.stdout, found)
	}
	if err == nil && len(found.Findings) > 0 {
		return mirror.ErrNeedsLook
	}
	return err
}
