package mirror

import (
	"cmp"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/state"
)

// A log stays open this long after its time and its date. That catches a second
// change of a file that it names, and a log that lands before its data.
const openFor = 48 * time.Hour

// readLogs lists a dataset's history folders, fetches the due logs, and notes the paths that they name.
func (r *run) readLogs(a *area) {
	listed := r.listLogs(a)
	var due []string
	var fetched sync.WaitGroup
	for _, path := range sortedKeys(listed) {
		old, known := a.memory.Logs[path]
		changed := !known || !old.Agrees(listed[path].Stamp)
		if known {
			a.logs[path] = old
		}
		if changed || old.Open {
			due = append(due, path)
			r.look(&fetched, a, listed[path], &mention{strict: changed, since: listed[path].Time(), likely: true})
		}
	}
	fetched.Wait()
	if r.ctx.Err() != nil {
		return
	}
	for _, path := range due {
		r.readLog(a, path)
	}
	r.noteGoneLogs(a, listed)
}

func (r *run) listLogs(a *area) map[string]Object {
	listed := map[string]Object{}
	var mu sync.Mutex
	var done sync.WaitGroup
	var list func(dir string)
	list = func(dir string) {
		ok := r.list(dir, false, func(object Object) {
			mu.Lock()
			defer mu.Unlock()
			if _, seen := listed[object.Path]; seen || !r.acceptsName(object.Path) {
				return
			}
			if listed[object.Path] = object; object.IsDir {
				done.Go(func() { list(object.Path) })
			}
		})
		mu.Lock()
		defer mu.Unlock()
		a.logsRead = a.logsRead && ok
	}
	for _, folder := range feed.HistoryFolders {
		done.Go(func() { list(gitstore.Join(a.name, folder)) })
	}
	done.Wait()
	for path, object := range listed {
		if object.IsDir {
			delete(listed, path)
		}
	}
	return listed
}

// readLog takes the lines of a due log that was fetched. One that could not be fetched stays due.
func (r *run) readLog(a *area, path string) {
	found := r.finding(path)
	old, known := a.memory.Logs[path]
	if found.err != nil {
		a.logsRead = false
		if known {
			old.Open = true
			a.logs[path] = old
			r.takeLines(a, old.Fingerprint, false, gitstore.ID{})
		}
		return
	}
	fresh := !known || old.Blob != found.print.Blob || !old.Agrees(found.print.Stamp)
	date, isDated := feed.LogDate(path, r.zone)
	closes := slices.MaxFunc([]time.Time{date, found.print.Time()}, time.Time.Compare).Add(openFor)
	a.logs[path] = state.Log{Fingerprint: found.print, Open: r.started.Before(closes) && r.Import == nil}
	if fresh && (known || found.print.Blob != found.old) {
		a.read = append(a.read, path)
	}
	// What is not named like a log may say anything, so the listing must tell what changed.
	if !isDated {
		if a.full = a.full || fresh; found.print.Blob != found.old {
			a.unreadable = append(a.unreadable, Notice{path, "it is not named like 20260126.txt"})
		}
		return
	}
	r.takeLines(a, found.print, fresh, found.old)
}

// takeLines notes the paths of one version of a log. before is the version that was committed last.
func (r *run) takeLines(a *area, log state.Fingerprint, fresh bool, before gitstore.ID) {
	oldLines := map[string]bool{}
	if fresh && !before.IsZero() && before != log.Blob {
		_ = r.eachLine(log.Path, before, func(line string) { oldLines[line] = true }) // it only saves requests
	}
	// Only these logs decide what a file's absence means; years of the others would fill memory.
	decides := a.logs[log.Path].Open || a.isDeleteLog(log.Path)
	resolver := feed.NewResolver(r.remote.traits.Root, a.name)
	err := r.eachLine(log.Path, log.Blob, func(line string) {
		isNew := fresh && before != log.Blob && !oldLines[line]
		path, inside := resolver.Resolve(line)
		if !inside {
			// It may be a file of this dataset, written in a way that we do not know.
			if a.full = true; isNew {
				r.refuse(a, line, state.OutsideDataset, "named by "+log.Path)
			}
		} else if err := gitstore.CheckPath(path); err != nil {
			if isNew {
				r.refuse(a, path, state.UnsafeName, err.Error()+"; named by "+log.Path)
			}
		} else if r.isData(a, path) {
			a.mention(path).add(log, fresh, isNew, decides)
		}
	})
	if a.full = a.full || err != nil; err != nil && fresh && before != log.Blob {
		a.unreadable = append(a.unreadable, Notice{log.Path, err.Error()})
	}
}

func (m *mention) add(log state.Fingerprint, fresh, isNewLine, decides bool) {
	if decides && (len(m.logs) == 0 || m.logs[len(m.logs)-1] != log.Path) {
		m.logs = append(m.logs, log.Path)
	}
	m.strict, m.likely = m.strict || fresh, m.likely || isNewLine
	if fresh && log.Time().After(m.since) {
		m.since = log.Time()
	}
}

// eachLine reads a version of a log: from this run's download, or else from the repository.
func (r *run) eachLine(path string, id gitstore.ID, visit func(string)) error {
	if staged := r.stagedFile(path, id); staged != "" {
		file, err := os.Open(staged)
		if err != nil {
			return err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return err
		}
		return feed.ReadLog(file, info.Size(), visit)
	}
	return cmp.Or(archive.ReadLog(r.Repo, id, visit))
}

// noteGoneLogs deals with the remembered logs that were not listed.
func (r *run) noteGoneLogs(a *area, listed map[string]Object) {
	var newest time.Time
	newestIsGone := false
	for _, path := range sortedKeys(a.memory.Logs) {
		log := a.memory.Logs[path]
		_, isListed := listed[path]
		gone := !isListed && r.listingError(path) == nil
		if gone {
			r.record(path, absent())
		} else if !isListed {
			a.logs[path] = log
		}
		date, isDated := feed.LogDate(path, time.UTC)
		if !isListed && log.Open && isDated {
			r.takeLines(a, log.Fingerprint, false, gitstore.ID{}) // its data may have landed since
		}
		if date.After(newest) {
			newest, newestIsGone = date, false
		}
		newestIsGone = newestIsGone || gone && isDated && date.Equal(newest)
	}
	// Later logs may have come and gone unseen.
	a.full = a.full || newestIsGone
}
