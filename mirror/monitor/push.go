package monitor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/secrets"
)

// pushedPath holds the commit that the push remote was last given. The name hides the URL, which may hold a token.
func pushedPath(repo *gitstore.Repo, remote string) string {
	return repo.OwnPath(fmt.Sprintf("pushed-%016x", xxh3.HashString(remote)))
}

func lastPushed(repo *gitstore.Repo, remote string) gitstore.ID {
	text, _ := os.ReadFile(pushedPath(repo, remote)) // if unknown, all is pushed again
	id, _ := gitstore.ParseID(strings.TrimSpace(string(text)))
	return id
}

// Push sends main and the day refs to the configured remote, unless it has them already. It never forces.
func Push(ctx context.Context, repo *gitstore.Repo, cfg *config.Config) error {
	tip, err := repo.Ref(gitstore.Main)
	if err != nil || cfg.Push.Remote == "" || tip == lastPushed(repo, cfg.Push.Remote) {
		return err
	}
	if err := mirror.CheckNoRelapse(repo, tip); err != nil {
		return err
	}
	return push(ctx, repo, cfg, tip, nil, dayRefspec)
}

const dayRefspec = archive.DayRefs + "*:" + archive.DayRefs + "*"

// ForcePush replaces the remote's main, which must be at theirs, by tip, and its day refs by ours and by those in more.
func ForcePush(ctx context.Context, repo *gitstore.Repo, cfg *config.Config, theirs, tip gitstore.ID, more map[string]gitstore.ID) error {
	lease, refspecs := "--force-with-lease="+gitstore.Main+":", []string{"+" + dayRefspec}
	if !theirs.IsZero() {
		lease += theirs.String()
	}
	for name, id := range more {
		refspecs = append(refspecs, "+"+id.String()+":"+name)
	}
	return push(ctx, repo, cfg, tip, []string{lease}, refspecs...)
}

func push(ctx context.Context, repo *gitstore.Repo, cfg *config.Config, tip gitstore.ID, flags []string, refspecs ...string) error {
	// Our deltas are reused as they are; searching for better ones takes minutes on large files.
	args := slices.Concat([]string{"-c", "pack.window=0", "push", "--quiet", "--atomic"}, flags,
		[]string{"--", cfg.Push.Remote, tip.String() + ":" + gitstore.Main}, refspecs)
	if _, err := Git(ctx, repo, cfg, args...); err != nil {
		return err
	}
	return repo.Sharing.Replace(pushedPath(repo, cfg.Push.Remote), []byte(tip.String()+"\n"), disk.Disposable)
}

// Git runs stock git on the mirror, from the config's folder, and returns its output with no credential in it.
func Git(ctx context.Context, repo *gitstore.Repo, cfg *config.Config, args ...string) (string, error) {
	var output strings.Builder
	err := process{
		args: append([]string{"git", "--git-dir", filepath.Clean(repo.GitDir)}, args...), env: []string{"GIT_TERMINAL_PROMPT=0"},
		dir: cfg.Dir(), timeout: cfg.Push.Timeout, output: &output,
	}.run(ctx)
	text := secrets.NewScrubber(secrets.InURL(cfg.Push.Remote)...).Scrub(strings.TrimSpace(output.String()))
	if errors.Is(err, exec.ErrNotFound) {
		return text, hint.With(err, "pushing needs the git program on PATH")
	}
	if err != nil {
		return text, hint.With(fmt.Errorf("git: %w: %s", err, strings.Join(strings.Fields(text), " ")), "the commits are safe here, and the next sync pushes them again")
	}
	return text, nil
}

// PushLag is what the push remote still lacks.
type PushLag struct {
	Commits int        `json:"commits_behind"`
	Since   *time.Time `json:"since"`
}

func pushLag(repo *gitstore.Repo, pushed gitstore.ID) (*PushLag, error) {
	lag := &PushLag{}
	tip, err := repo.Ref(gitstore.Main)
	if err != nil {
		return nil, err
	}
	for commit, err := range repo.History(tip) {
		if err != nil || commit.ID == pushed {
			return lag, err
		}
		lag.Commits, lag.Since = lag.Commits+1, &commit.Committer.When
	}
	return lag, nil
}
