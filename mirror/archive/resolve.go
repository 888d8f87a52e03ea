package archive

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/message"
)

// ErrNoSyncs says that main has no sync commit.
var ErrNoSyncs = hint.With(errors.New("nothing has been synced into this mirror yet"), "run `datamirror sync`")

// recentSyncs are read one by one before the day refs are trusted to skip the rest.
const recentSyncs = 16

// Resolve returns the commit that a user's WHEN names: for a day the last sync on
// or before it, for a time the last sync no later than that, and else a git revision.
func Resolve(repo *gitstore.Repo, when string, zone *time.Location) (*gitstore.Commit, error) {
	if moment, ok := ParseMoment(when, zone); ok {
		return syncAsOf(repo, when, moment, zone)
	}
	id, err := repo.Resolve(when)
	if errors.Is(err, gitstore.ErrNoRevision) {
		return nil, hint.Usage(hint.With(notAMoment(when),
			"write a day like 2026-05-28, a time like 2026-05-28T09:00, or a commit from `datamirror log`"))
	} else if err != nil {
		return nil, err
	}
	return repo.ReadCommit(id)
}

type notAMoment string

func (text notAMoment) Error() string {
	return fmt.Sprintf("%q is not a day, a time or a revision of this mirror", string(text))
}

func (notAMoment) Unwrap() error { return gitstore.ErrNoRevision }

func (m Moment) day() string { return m.Time.Format(time.DateOnly) }

func (m Moment) includes(sync Sync) bool {
	if m.IsDay {
		return sync.Day <= m.day()
	}
	return !sync.Committer.When.After(m.Time)
}

func syncAsOf(repo *gitstore.Repo, when string, moment Moment, zone *time.Location) (*gitstore.Commit, error) {
	sync, err := Current(repo)
	for passed := 0; err == nil && !moment.includes(sync); passed++ {
		if passed == recentSyncs {
			sync = skipTowards(repo, sync, moment)
		}
		later := sync
		if sync, err = Newest(repo, later.Parent()); err == nil && sync.ID.IsZero() {
			return nil, hint.Usage(hint.With(fmt.Errorf("%s is before the first sync", when),
				"the mirror begins at %s", later.Committer.When.In(zone).Format(time.RFC3339)))
		}
	}
	return sync.Commit, err
}

// skipTowards returns an early sync that is still after the moment, or from, which is one.
// The answer is then found by walking back, so a day ref that is missing, or
// lags behind its day's last sync, costs a step and changes nothing.
func skipTowards(repo *gitstore.Repo, from Sync, moment Moment) Sync {
	// Refs that disagree with main on a recent day belong to another history, such as the one before a purge.
	if !refLeadsTo(repo, from) {
		return from
	}
	refs, _ := repo.RefNames(DayRefs) // the walk needs none
	names := slices.Sorted(maps.Keys(refs))
	first, _ := slices.BinarySearch(names, DayRefs+moment.day())
	for _, name := range names[first:] {
		if sync, ok := syncAtRef(repo, name); ok && sync.Seq < from.Seq && !moment.includes(sync) {
			return sync
		}
	}
	return from
}

func refLeadsTo(repo *gitstore.Repo, target Sync) bool {
	last, ok := syncAtRef(repo, DayRefs+target.Day)
	if !ok {
		return false
	}
	for sync, err := range Syncs(repo, last.ID) {
		if err != nil || sync.Seq <= target.Seq {
			return err == nil && sync.ID == target.ID
		}
	}
	return false
}

func syncAtRef(repo *gitstore.Repo, name string) (Sync, bool) {
	id, err := repo.Ref(name)
	if err != nil {
		return Sync{}, false
	}
	commit, err := repo.ReadCommit(id)
	if err != nil {
		return Sync{}, false
	}
	trailers, isSync := message.ParseTrailers(commit.Message)
	return Sync{commit, trailers}, isSync && name == DayRefs+trailers.Day
}
