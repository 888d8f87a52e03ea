// Package archive reads a mirror's past. It never writes, and needs no lock.
package archive

import (
	"iter"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/message"
)

// DayRefs is the prefix of the refs that point at each day's last sync.
const DayRefs = "refs/days/"

// Sync is a commit that a sync made.
type Sync struct {
	*gitstore.Commit
	message.Trailers
}

// Syncs yields the sync commits from tip back, passing over people's own commits. It ends after an error.
func Syncs(repo *gitstore.Repo, tip gitstore.ID) iter.Seq2[Sync, error] {
	return func(yield func(Sync, error) bool) {
		for commit, err := range repo.History(tip) {
			if err != nil {
				yield(Sync{}, err)
			} else if trailers, isSync := message.ParseTrailers(commit.Message); isSync && !yield(Sync{commit, trailers}, nil) {
				return
			}
		}
	}
}

// Newest returns the last sync up to tip. If there is none, its commit and trailers are all zero.
func Newest(repo *gitstore.Repo, tip gitstore.ID) (Sync, error) {
	for sync, err := range Syncs(repo, tip) {
		return sync, err
	}
	return Sync{Commit: &gitstore.Commit{}}, nil
}

// Latest is Newest for main.
func Latest(repo *gitstore.Repo) (Sync, error) {
	tip, err := repo.Ref(gitstore.Main)
	if err != nil {
		return Sync{}, err
	}
	return Newest(repo, tip)
}

// Current is Latest for a reader, to whom a mirror without a sync is of no use: that gives ErrNoSyncs.
func Current(repo *gitstore.Repo) (Sync, error) {
	sync, err := Latest(repo)
	if err == nil && sync.ID.IsZero() {
		err = ErrNoSyncs
	}
	return sync, err
}
