// Package verify checks a mirror and changes nothing. Start at Run. The JSON
// form of its Report is a public interface, described in docs/verify.md.
package verify

import (
	"context"
	"fmt"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/monitor"
)

// Options are the choices for one run.
type Options struct {
	Deep bool
	// Anchor is a commit id that the history must descend from, or empty.
	Anchor string
	// AllowedSigners is a file in ssh-keygen's format. Without it, the config's key is the one allowed.
	AllowedSigners string
	// Connect is nil if the remote is to be left out, and NoRemote then says why.
	Connect  func(context.Context) (monitor.Source, error)
	NoRemote string
	Now      func() time.Time
}

// Report is the result.
type Report struct {
	Commit   string    `json:"commit"`
	Checks   []Check   `json:"checks"`
	Findings []Finding `json:"findings"`
	// Waiting are the changes that a due log announces, which the next sync fetches.
	Waiting []Change `json:"waiting"`
	// OtherCommits are those that no sync or purge made. They are listed only for an anchor.
	OtherCommits []OtherCommit `json:"other_commits"`
}

// Check says what one check covered, or why it was skipped.
type Check struct {
	Name    string `json:"name"`
	Skipped bool   `json:"skipped"`
	Detail  string `json:"detail"`
}

// Finding is something wrong.
type Finding struct {
	Check  string `json:"check"`
	Code   string `json:"code"`
	Path   string `json:"path,omitempty"`
	Detail string `json:"detail"`
	Repair string `json:"repair"`
}

// Change is a file that was added, changed or deleted at the remote.
type Change struct {
	Path   string `json:"path"`
	Status string `json:"status"`
}

// OtherCommit is a person's commit.
type OtherCommit struct {
	Commit  string    `json:"commit"`
	Author  string    `json:"author"`
	Time    time.Time `json:"time"`
	Subject string    `json:"subject"`
}

type verifier struct {
	*mirror.Mirror
	Options
	Report
	ctx context.Context
	tip gitstore.ID
	// check is the name of the check that is running.
	check string

	// history is nil if the commits cannot be read.
	history *gitstore.Versions
	purges  mirror.Purges
	// proven says that every receipt holds.
	proven bool
	// audited are the commits that the anchor does not fix.
	audited []*gitstore.Commit
	signers signers
	// originals are the rewritten commits as they first were, if there are signatures to check.
	originals map[gitstore.ID]gitstore.CommitText
}

// Run makes every check that it can. An error means that it could not start, or was interrupted.
func Run(ctx context.Context, m *mirror.Mirror, options Options) (_ *Report, err error) {
	v := &verifier{Mirror: m, Options: options, ctx: ctx, originals: map[gitstore.ID]gitstore.CommitText{},
		Report: Report{Findings: []Finding{}, Waiting: []Change{}, OtherCommits: []OtherCommit{}}}
	if err := v.prepare(); err != nil {
		return nil, err
	}
	for _, check := range []struct {
		name   string
		wanted bool
		run    func() error
	}{
		{"objects", true, v.checkObjects},
		{"history", true, v.checkHistory},
		{"purges", true, v.checkPurges},
		{"anchor", v.Anchor != "", v.checkAnchor},
		{"signatures", v.Anchor != "" || v.AllowedSigners != "", v.checkSignatures},
		{"work tree", true, v.checkWorkTree},
		{"remote", true, v.checkRemote},
	} {
		if v.check = check.name; !check.wanted {
			continue
		}
		if v.history == nil && check.name != "objects" {
			v.skip("the history cannot be read")
		} else if err := check.run(); ctx.Err() != nil {
			return nil, ctx.Err()
		} else if err != nil {
			v.skip("it could not be finished")
			v.findError("unchecked", err)
		}
	}
	return &v.Report, nil
}

func (v *verifier) prepare() (err error) {
	for _, ref := range []string{gitstore.Main, mirror.ClonedMain} {
		if v.tip.IsZero() && err == nil {
			v.tip, err = v.Repo.Ref(ref)
		}
	}
	if err != nil {
		return hint.With(err, "point main at the newest day: see `git for-each-ref refs/days`, and write its id into that file")
	} else if v.tip.IsZero() {
		return archive.ErrNoSyncs
	}
	v.Commit = v.tip.String()
	if v.Anchor != "" && !isAbbreviation(v.Anchor) {
		return hint.Usage(hint.With(fmt.Errorf("--anchor: %q is not a commit id", v.Anchor),
			"give at least 7 digits of an id that was noted elsewhere; a name inside the repository proves nothing"))
	}
	return v.loadSigners()
}

func (v *verifier) done(format string, args ...any) {
	v.Checks = append(v.Checks, Check{v.check, false, fmt.Sprintf(format, args...)})
}

func (v *verifier) skip(why string) { v.Checks = append(v.Checks, Check{v.check, true, why}) }

func (v *verifier) find(code, path, detail, repair string) {
	v.Findings = append(v.Findings, Finding{v.check, code, path, detail, repair})
}

func (v *verifier) findError(code string, err error) {
	repair := hint.Of(mirror.Explain(err))
	if repair == "" || isDamage(err) {
		repair = "mend the other findings and the cause named here, and verify again"
	}
	v.find(code, "", err.Error(), repair)
}

// isSyncedHere is false for a clone that no sync has adopted.
func (v *verifier) isSyncedHere() bool {
	return disk.Exists(v.Repo.OwnPath(""))
}
