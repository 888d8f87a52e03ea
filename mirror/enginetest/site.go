// Package enginetest runs whole syncs inside a test process, from any source. It links no rclone.
package enginetest

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/mirrortest"
	"github.com/datamirror/datamirror/mirror/monitor"
	"github.com/datamirror/datamirror/mirror/state"
)

// Site is a vendor and one customer's mirror of it, on the vendor's clock.
type Site struct {
	*mirrortest.Vendor
	Config *config.Config
	// Connect opens the remote for one sync. At first it is Folder.
	Connect func(context.Context) (monitor.Source, error)
	Folder  *Folder
}

// NewSite returns a site that has not synced yet.
func NewSite(t testing.TB) *Site {
	s := &Site{Vendor: mirrortest.NewVendor(t), Config: config.Default(t.TempDir())}
	s.Config.Timezone, s.Folder = "UTC", &Folder{Dir: s.Dir}
	s.Connect = func(context.Context) (monitor.Source, error) { return s.Folder, nil }
	return s
}

// Try makes one sync.
func (s *Site) Try(ctx context.Context, options mirror.Options) (*mirror.Result, error) {
	options.Now, options.Driver = func() time.Time { return s.Now }, []string{"git-datamirror"}
	return monitor.Job{Config: s.Config, Options: options, Connect: s.Connect, HookOutput: io.Discard}.Run(ctx)
}

// SyncWith makes a sync that must end with the given exit code.
func (s *Site) SyncWith(exit int, options mirror.Options) *mirror.Result {
	s.T.Helper()
	result, err := s.Try(s.T.Context(), options)
	if got := mirror.ExitCode(result.Outcome(err)); got != exit {
		s.T.Fatalf("exit %d, want %d: %v\n%+v", got, exit, err, *result)
	}
	return result
}

// Sync makes a plain sync that must leave nothing to look at.
func (s *Site) Sync() *mirror.Result {
	s.T.Helper()
	return s.SyncWith(mirror.ExitDone, mirror.Options{})
}

// SyncInPart makes a plain sync that must end with exit 3.
func (s *Site) SyncInPart() *mirror.Result {
	s.T.Helper()
	return s.SyncWith(mirror.ExitNeedsLook, mirror.Options{})
}

// Converge makes a sync after which the mirror must equal the vendor.
func (s *Site) Converge() *mirror.Result {
	s.T.Helper()
	result := s.Sync()
	s.CheckMirror(s.Config.Repository)
	return result
}

// Settle syncs now and again when every log has closed.
func (s *Site) Settle() {
	s.T.Helper()
	s.Sync()
	s.Pass(72 * time.Hour)
	s.Sync()
}

// Git runs git in the mirror.
func (s *Site) Git(args ...string) string {
	s.T.Helper()
	return gittest.Git(s.T, s.Config.Repository, args...)
}

// Path returns where a path lies in the mirror's work tree.
func (s *Site) Path(path string) string { return filepath.Join(s.Config.Repository, path) }

// Write changes a file in the mirror as its user would.
func (s *Site) Write(path, content string) {
	s.T.Helper()
	s.Must(os.MkdirAll(filepath.Dir(s.Path(path)), 0o777))
	s.Must(os.WriteFile(s.Path(path), []byte(content), 0o666))
}

// LoseCache deletes all that the mirror keeps for itself.
func (s *Site) LoseCache() { s.Must(os.RemoveAll(s.Path(".git/datamirror"))) }

// WantLeftovers fails the test unless the leftovers are the given "path reason" pairs.
func (s *Site) WantLeftovers(leftovers []state.Leftover, want ...string) {
	s.T.Helper()
	var got []string
	for _, l := range leftovers {
		got = append(got, l.Path+" "+string(l.Reason))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.T.Fatalf("left over: %+v, want %q", leftovers, want)
	}
}
