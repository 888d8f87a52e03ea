package verify

import (
	"fmt"
	"slices"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/message"
)

func isAbbreviation(text string) bool {
	return len(text) >= 7 && len(text) <= 40 && strings.Trim(strings.ToLower(text), "0123456789abcdef") == ""
}

func (v *verifier) checkAnchor() error {
	for _, commit := range v.history.Commits {
		if subject, _, _ := strings.Cut(commit.Message, "\n"); !message.IsOurs(commit.Message) {
			v.OtherCommits = append(v.OtherCommits, OtherCommit{commit.ID.String(), commit.Author.String(), commit.Committer.When, subject})
		}
	}
	anchor, now := v.findAnchor()
	if anchor.IsZero() {
		v.done("main does not descend from %s", v.Anchor)
		v.find("anchor_lost", "", v.Anchor+" is not one commit of main's first-parent line, before or after a proven purge", "check the id; if it is right, "+rewrittenRepair)
		return nil
	}
	fixed, err := v.Repo.Ancestry(now, nil)
	if err != nil {
		return err
	}
	isFixed := map[gitstore.ID]bool{}
	for _, commit := range fixed {
		isFixed[commit.ID] = true
	}
	v.audited = slices.DeleteFunc(append([]*gitstore.Commit{}, v.history.Commits...), func(c *gitstore.Commit) bool { return isFixed[c.ID] })
	detail := fmt.Sprintf("main descends from %s, with %s since", anchor, hint.Count(len(v.audited), "commit"))
	if now != anchor {
		detail += fmt.Sprintf("; it is now %.7s, and lacks only %s", now, v.purgedFrom(anchor))
	}
	v.done("%s", detail)
	return nil
}

// findAnchor returns the anchor's full id and the id that it has now, or zero IDs. It follows first
// parents alone, as every reading command does: a forged line could have the true one merged in.
func (v *verifier) findAnchor() (anchor, now gitstore.ID) {
	parents, candidates := map[gitstore.ID]gitstore.ID{}, map[gitstore.ID]gitstore.ID{}
	for _, commit := range v.history.Commits {
		parents[commit.ID] = commit.Parent()
	}
	for id := v.tip; !id.IsZero(); id = parents[id] {
		candidates[id] = id
	}
	for old, successor := range v.purges.Successors() {
		if v.proven && candidates[successor] == successor {
			candidates[old] = successor
		}
	}
	for id, successor := range candidates {
		if !strings.HasPrefix(id.String(), strings.ToLower(v.Anchor)) {
			continue
		} else if !anchor.IsZero() {
			return gitstore.ID{}, gitstore.ID{}
		}
		anchor, now = id, successor
	}
	return anchor, now
}

// purgedFrom names the paths of the purges that rewrote a commit.
func (v *verifier) purgedFrom(id gitstore.ID) string {
	var paths, receipts []string
	for _, purge := range v.purges {
		if i := slices.IndexFunc(purge.Rewrites, func(r message.Rewrite) bool { return r.Old == id }); i >= 0 {
			id, paths, receipts = purge.Rewrites[i].New, append(paths, purge.Paths()...), append(receipts, purge.Commit.ID.String()[:7])
		}
	}
	if len(paths) > 3 {
		paths = append(paths[:3], fmt.Sprintf("and %d more", len(paths)-3))
	}
	return fmt.Sprintf("%s (purged; see git show %s)", strings.Join(paths, ", "), strings.Join(receipts, " "))
}
