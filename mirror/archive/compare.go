package archive

import (
	"context"
	"slices"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/records"
)

// Comparison is the matching data files of two commits. From may be all zero.
type Comparison struct {
	Repo     *gitstore.Repo
	From, To *gitstore.Commit
	Paths    Paths
}

// Pairs returns the files that differ. A path that matches nothing on either side is an error.
func (c Comparison) Pairs() ([]records.Pair, error) {
	changes, err := c.Paths.Changes(c.Repo, c.From, c.To)
	if err != nil {
		return nil, err
	}
	unknown := c.Paths
	for _, change := range changes {
		unknown = unknown.Without(change.Path)
	}
	// What did not change is the same on both sides.
	if unknown, err = unknown.WithoutDataIn(c.Repo.Snapshot(c.To.Tree)); err == nil {
		err = unknown.NoMatch("on either side (logs do not count)")
	}
	return Pairs(c.Repo, changes...), err
}

// DayTotal is what one day's syncs did to the records.
type DayTotal struct {
	Day string
	records.Counts
	// Unreadable is the number of tables that Counts leaves out.
	Unreadable int
	// Whole says that the day is all of the comparison. It is not counted, as that would diff every file twice.
	Whole bool
}

// Days compares the end of each sync day with the end of the one before, oldest first.
// There are none unless To descends from From.
func (c Comparison) Days(ctx context.Context, settings records.SettingsFor) ([]DayTotal, error) {
	ends, err := c.dayEnds()
	if err != nil {
		return nil, err
	}
	if len(ends) == 1 && ends[0].ID == c.To.ID {
		return []DayTotal{{Day: ends[0].Day, Whole: true}}, nil
	}
	days, before := make([]DayTotal, len(ends)), c.From
	for i, end := range ends {
		changes, err := c.Paths.Changes(c.Repo, before, end.Commit)
		if err != nil {
			return nil, err
		}
		days[i].Day, before = end.Day, end.Commit
		err = records.Walk(ctx, Pairs(c.Repo, changes...), settings, func(d *records.Diff) error {
			if days[i].Add(d.Counts); d.Unreadable != nil {
				days[i].Unreadable++
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return days, nil
}

func (c Comparison) dayEnds() (ends []Sync, err error) {
	reached := c.From.ID.IsZero()
	for commit, err := range c.Repo.History(c.To.ID) {
		if err != nil {
			return nil, err
		}
		if commit.ID == c.From.ID {
			reached = true
			break
		}
		if trailers, isSync := message.ParseTrailers(commit.Message); isSync && (len(ends) == 0 || ends[len(ends)-1].Day != trailers.Day) {
			ends = append(ends, Sync{commit, trailers})
		}
	}
	if !reached {
		return nil, nil
	}
	slices.Reverse(ends)
	return ends, nil
}
