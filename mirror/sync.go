package mirror

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/state"
)

// Options are the choices for one sync.
type Options struct {
	// Datasets limits the sync to those named.
	Datasets                   []string
	Full, DryRun, AllowDeletes bool
	// Import is set if the source is an archived snapshot.
	Import *Import

	Now func() time.Time
	// Driver is the command that runs the git diff driver.
	Driver []string
	// Sign is nil for unsigned commits.
	Sign     gitstore.Signer
	Progress *Progress
}

// Import describes an archived snapshot of the remote.
type Import struct {
	AsOf time.Time
	// Remote is the name of the remote that the snapshot was taken of.
	Remote string
}

// run is the state of one sync.
type run struct {
	*Mirror
	Options
	downloader
	ctx context.Context
	// abort ends the run without a commit.
	abort   context.CancelCauseFunc
	started time.Time
	zone    *time.Location
	filter  feed.Filter

	// tip is main. last is the newest sync, and vendor its files: what we knew of the remote.
	tip    *gitstore.Commit
	last   archive.Sync
	vendor *gitstore.Snapshot
	// isUsers reports whether a file of vendor came from a person's own commit.
	isUsers func(path string, id gitstore.ID) (bool, error)

	cache state.Store
	batch *gitstore.Batch
	tasks chan func(*workspace)
	// surveying counts the goroutines that list, and the tasks that they queue.
	surveying sync.WaitGroup
	listings  chan struct{}
	outside   *area
	// audit is set if the run only compares.
	audit *audit

	mu       sync.Mutex
	datasets map[string]*area
	findings map[string]*finding
	// unlisted are the folders whose listing failed.
	unlisted map[string]error
}

// Sync makes one sync into result. The caller has called Lock, unless it is a
// dry run. An error means that nothing was committed.
func (m *Mirror) Sync(ctx context.Context, source Source, options Options, result *Result) error {
	if !options.DryRun {
		result.Note("git settings", m.configure(options.Driver))
		result.Note("purge", CheckPurgesEnded(m.Repo))
		// A failure comes again, and is reported, in the update that ends the sync.
		rescued, _ := m.Repo.Checkout(gitstore.NothingStaged)
		result.Rescued = append(result.Rescued, rescued...)
	}
	r, err := m.newRun(ctx, source, options)
	if err != nil {
		return err
	}
	defer r.close()
	err = r.survey()
	if result.BytesDownloaded = r.progress.BytesDone.Load(); err != nil {
		return err
	}
	return r.conclude(result)
}

func (m *Mirror) newRun(ctx context.Context, source Source, options Options) (*run, error) {
	r := &run{
		Mirror: m, Options: options, started: options.Now(), zone: m.Config.Location(), filter: feed.NewFilter(m.Config.Include, m.Config.Exclude),
		cache: state.Of(m.Repo), batch: m.Repo.NewBatch(), findings: map[string]*finding{}, unlisted: map[string]error{},
	}
	r.remote, r.sharing, r.progress = newRemote(source), m.Repo.Sharing, options.Progress
	if r.progress == nil {
		r.progress = &Progress{}
	}
	r.listings = make(chan struct{}, r.remote.traits.Transfers)
	if err := r.readTip(); err != nil {
		return nil, err
	}
	if err := errors.Join(r.checkImportTime(), r.loadAreas()); err != nil {
		return nil, err
	}
	r.batch.Protect()
	r.staging = r.cache.Staging(r.remote.traits.Name)
	if r.DryRun {
		scratch, err := os.MkdirTemp("", "datamirror-")
		if err != nil {
			return nil, err
		}
		r.staging = state.ScratchStaging(scratch)
	}
	r.ctx, r.abort = context.WithCancelCause(ctx)
	return r, nil
}

func (r *run) readTip() error {
	tip, err := r.Repo.Ref(gitstore.Main)
	if err != nil {
		return err
	}
	if r.last, err = archive.Newest(r.Repo, tip); err != nil {
		return err
	}
	if r.tip = r.last.Commit; tip != r.last.ID {
		if r.tip, err = r.Repo.ReadCommit(tip); err != nil {
			return err
		}
	}
	r.vendor, r.isUsers = r.Repo.Snapshot(r.last.Tree), archive.UsersFiles(r.Repo, r.last.ID)
	return nil
}

// sourceName is the remote that the commit will name.
func (r *run) sourceName() string {
	if r.Import != nil {
		return r.Import.Remote
	}
	return r.remote.traits.Name
}

func (r *run) close() {
	r.abort(nil)
	r.batch.Discard()
	if _ = r.staging.Close(); r.DryRun { // a journal that failed only costs downloads
		_ = r.staging.Clear()
	}
}
