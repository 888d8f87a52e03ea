package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/monitor"
	"github.com/datamirror/datamirror/mirror/purge"
	"github.com/datamirror/datamirror/mirror/report"
	"github.com/datamirror/datamirror/mirror/report/checkreport"
)

type purgeCommand struct {
	Paths     []string `arg:"" optional:"" name:"path" help:"Files, folders or globs to erase from every commit."`
	Withdrawn bool     `help:"Erase the files that a delete log named and that are still absent."`
	Yes       bool     `help:"Do it. There is no way back."`
}

func (*purgeCommand) Help() string {
	return `Without --yes it only shows its plan. With neither a PATH nor --withdrawn, it finishes a purge that was cut short.

Examples:

	datamirror purge --withdrawn
	datamirror purge --withdrawn --yes
	datamirror purge 'prices/prices_2019*.csv' --yes`
}

func (c *purgeCommand) Run(e *environment) error {
	if c.Withdrawn && len(c.Paths) > 0 {
		return hint.Usage(hint.With(errors.New("--withdrawn takes no PATH"), "give one or the other"))
	}
	cfg, err := e.loadConfig()
	if err != nil {
		return err
	}
	m, err := mirror.Open(cfg)
	if err != nil {
		return err
	}
	defer m.Close()
	plan, err := c.plan(e, m)
	if err != nil {
		return err
	}
	if checkreport.PurgePlan(e.stdout, plan); plan.Empty() {
		return nil
	}
	if c.Yes {
		return applyPurge(e, plan)
	}
	if checkreport.Copies(e.stdout, plan.Elsewhere); len(plan.Obstacles) > 0 {
		return mirror.ErrNeedsLook
	}
	fmt.Fprintln(e.stderr, "Nothing was changed. Add --yes to purge.")
	return nil
}

func (c *purgeCommand) plan(e *environment, m *mirror.Mirror) (*purge.Plan, error) {
	paths, err := (&past{Mirror: m}).paths(c.Paths...)
	if err == nil && c.Yes {
		err = m.Lock()
	}
	if err != nil {
		return nil, err
	}
	plan, err := purge.NewPlan(e.ctx, m, purge.Request{Paths: paths, Withdrawn: c.Withdrawn, Now: e.now,
		Connect: func(context.Context) (monitor.Source, error) { return e.connect(m.Config, m.Config.Remote) }})
	if err == nil && plan.Empty() && !c.Withdrawn && len(c.Paths) == 0 {
		return nil, hint.Usage(hint.With(errors.New("no purge is unfinished, and nothing was named"), "give a PATH or --withdrawn"))
	}
	return plan, err
}

func applyPurge(e *environment, plan *purge.Plan) error {
	outcome, err := plan.Apply(e.ctx)
	if err != nil {
		return err
	}
	if !plan.Abandoned {
		checkreport.PurgeOutcome(e.stdout, outcome)
		checkreport.Copies(e.stdout, plan.Elsewhere)
	}
	if outcome.Left != nil {
		report.Error(e.stderr, "the purge is not finished: "+outcome.Left.Error(), hint.Of(outcome.Left))
	}
	if outcome.Left != nil || plan.Abandoned {
		return mirror.ErrNeedsLook
	}
	return nil
}
