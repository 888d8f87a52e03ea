package records

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/datamirror/datamirror/gitstore/disk"
)

// Pair is two versions of a file. Old is nil for an added file and New for a deleted one,
// so a Pair with only New reads a whole table: every record is an Add.
type Pair struct {
	Path     string
	Old, New Opener
}

// Walk compares the pairs and calls visit, in order and from the calling
// goroutine, once for each file whose bytes differ; a zip file of several
// members counts as those. A Diff's records can be read only until visit returns.
// An unreadable table is a Diff like any other: only failing to read bytes, or
// an error from visit, ends the walk.
func Walk(ctx context.Context, pairs []Pair, settingsFor SettingsFor, visit func(*Diff) error) error {
	ctx, cancel := context.WithCancel(ctx)
	jobs := startJobs(ctx, pairs, settingsFor)
	defer func() {
		cancel()
		for j := range jobs {
			j.close()
		}
	}()
	for j := range jobs {
		j.ready.Wait()
		err := j.finish(ctx, settingsFor, visit)
		if j.close(); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// startJobs works ahead of the visitor. Small files are compared side by side.
// A large one is only opened, and keeps its slot until it is closed, since an
// open file may itself hold memory.
func startJobs(ctx context.Context, pairs []Pair, settingsFor SettingsFor) <-chan *job {
	const lookahead, maxSlots = 16, 4
	jobs, slots := make(chan *job, lookahead), make(chan struct{}, min(runtime.GOMAXPROCS(0), maxSlots))
	go func() {
		defer close(jobs)
		for _, p := range pairs {
			select {
			case slots <- struct{}{}:
			case <-ctx.Done():
				return
			}
			j := &job{part: part{p, settingsFor(p.Path)}, zipped: isZip(p.Path)}
			j.settings.Table = j.settings.IsTable(p.Path)
			j.ready.Go(func() {
				j.err = disk.Guard(func() error { return j.prepare(ctx) })
				if free := func() error { <-slots; return nil }; max(j.files[Old].Size, j.files[New].Size) > smallFile {
					j.held = append(j.held, free)
				} else {
					_ = free()
				}
			})
			jobs <- j
		}
	}()
	return jobs
}

// job is the comparison of one part.
type job struct {
	part
	zipped bool
	ready  sync.WaitGroup
	held   resources
	files  [2]File
	// diff is nil when the versions have the same bytes.
	diff     *Diff
	compared bool
	err      error
}

func (j *job) close() {
	j.ready.Wait()
	j.held.release()
	if j.diff != nil && j.diff.OldSize+j.diff.NewSize > collectAfter {
		// Left to itself, the collector would let the next large file add to this one's memory.
		j.files, j.diff.batches = [2]File{}, nil
		runtime.GC()
	}
}

const collectAfter = 64 << 20

// prepare opens the files, and compares them if that takes little memory.
func (j *job) prepare(ctx context.Context) (err error) {
	d := &Diff{Path: j.Path, Status: StatusOf(j.Old != nil, j.New != nil), IsTable: j.settings.Table}
	small := !j.zipped
	for side, open := range [2]Opener{j.Old, j.New} {
		j.files[side] = inMemory(nil)
		if open == nil {
			continue
		}
		if j.files[side], err = j.held.keep(open()); err != nil {
			j.diff, j.compared = d, true
			return d.absorb(err)
		}
		small = small && j.files[side].Size <= smallFile && !j.files[side].startsWith(gzipMagic)
	}
	d.OldSize, d.NewSize = j.files[Old].Size, j.files[New].Size
	if d.Status == Changed {
		if same, err := sameBytes(j.files[Old], j.files[New]); same || err != nil {
			return err
		}
	}
	if j.diff = d; small {
		return j.compare(ctx)
	}
	return nil
}

func (j *job) compare(ctx context.Context) (err error) {
	if j.compared || !j.diff.IsTable {
		return nil
	}
	j.compared = true
	var tables [2]*table
	for side, f := range j.files {
		if tables[side], err = openTable(j.Path, f, Side(side), j.settings, &j.held); err != nil {
			return j.diff.absorb(err)
		}
	}
	return j.diff.absorb(compareTables(ctx, j.diff, tables, j.settings, &j.held))
}

// absorb records unreadable content in the Diff, and returns any other error.
func (d *Diff) absorb(err error) error {
	unreadable, ok := errors.AsType[*UnreadableError](err)
	if !ok {
		return err
	}
	*d = Diff{Path: d.Path, Status: d.Status, OldSize: d.OldSize, NewSize: d.NewSize, IsTable: true, Unreadable: unreadable}
	return nil
}

// finish does what prepare left, and visits the result.
func (j *job) finish(ctx context.Context, settingsFor SettingsFor, visit func(*Diff) error) error {
	if j.err == nil && j.diff != nil && !j.compared && j.zipped {
		return j.finishZip(ctx, settingsFor, visit)
	}
	if j.err == nil && j.diff != nil {
		j.err = disk.Guard(func() error { return j.compare(ctx) })
	}
	if j.err != nil {
		return fmt.Errorf("%s: %w", j.Path, j.err)
	}
	if err := ctx.Err(); err != nil || j.diff == nil {
		return err
	}
	return visit(j.diff)
}

func (j *job) finishZip(ctx context.Context, settingsFor SettingsFor, visit func(*Diff) error) error {
	parts, err := unzip(j.Path, j.files, settingsFor)
	if err := j.diff.absorb(err); err != nil {
		return err
	}
	visited := false
	for _, p := range parts {
		inner := &job{part: p}
		inner.err = inner.prepare(ctx)
		visited = visited || inner.diff != nil
		err := inner.finish(ctx, settingsFor, visit)
		if inner.held.release(); err != nil {
			return err
		}
	}
	if visited {
		return nil
	}
	if j.diff.Unreadable == nil && j.diff.Status == Changed {
		j.diff.FormChange = "differs in packing"
	}
	return visit(j.diff)
}
