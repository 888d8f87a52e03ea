package main

import (
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/monitor"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/report/runreport"
)

type statusCommand struct {
	JSON bool `help:"Print one JSON object."`
}

func (*statusCommand) Help() string {
	return `Exits 3 when the last sync failed, a path is pending, or a dataset is later than its [[expect]] allows.

Example:

	datamirror status --json`
}

func (c *statusCommand) Run(e *environment) error {
	m, err := e.openForReading()
	if err != nil {
		return err
	}
	defer m.Close()
	status, err := monitor.ReadStatus(m.Repo, m.Config, e.now())
	if err != nil {
		return err
	}
	if c.JSON {
		err = report.NewJSONEncoder(e.stdout).Encode(status)
	} else {
		runreport.Status(e.stdout, status, m.Config.Location())
	}
	if err == nil && len(status.Attention) > 0 {
		return mirror.ErrNeedsLook
	}
	return err
}
