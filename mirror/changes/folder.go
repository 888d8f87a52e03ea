package changes

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/hint"
)

// ownDir starts with a dot, so that Spark, Trino and a shell's * pass over it.
const ownDir = ".datamirror"

// folder is the locked output folder. A sync's files are staged, then promised by the
// cursor, then renamed, each step durably. A rename both delivers a file and
// records that it did, so after a crash none is missed and none comes twice.
type folder struct {
	dir       string
	cursor    *cursor
	lock      *flock.Flock
	delivered func(name string)
	// files follows the umask.
	files disk.Sharing
}

func openFolder(dir string, format Format, delivered func(name string)) (*folder, error) {
	f := &folder{dir: dir, cursor: newCursor(), delivered: delivered}
	if err := f.claim(); err != nil {
		return nil, hint.Usage(hint.With(err, "name a new or empty folder that you can write to"))
	}
	f.lock = flock.New(f.own("lock"), flock.SetPermissions(0o666))
	if locked, err := f.lock.TryLock(); !locked {
		return nil, fmt.Errorf("%s: %w", dir, cmp.Or(err, gitstore.ErrLocked))
	}
	if err := f.load(format); err != nil {
		f.close()
		return nil, err
	}
	return f, nil
}

func (f *folder) close() { _ = f.lock.Close() }

func (f *folder) own(name string) string { return filepath.Join(f.dir, ownDir, name) }

func (f *folder) cursorFile() string { return f.own("cursor.json") }

func (f *folder) stage() string { return f.own("staged") }

func (f *folder) staged(seq, n int) string {
	return filepath.Join(f.stage(), fmt.Sprintf("%d-%d", seq, n))
}

// claim refuses a folder with files but no cursor, since starting over would deliver everything again.
func (f *folder) claim() error {
	entries, err := os.ReadDir(f.dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, err := os.Stat(f.cursorFile()); errors.Is(err, fs.ErrNotExist) {
		for _, entry := range entries {
			if name := entry.Name(); name[0] != '.' && name != "lost+found" {
				return fmt.Errorf("%s holds %q, but no record of earlier changes in %s", f.dir, name, ownDir)
			}
		}
	}
	return f.files.MkdirAll(f.stage())
}

func (f *folder) load(format Format) error {
	text, err := os.ReadFile(f.cursorFile())
	if errors.Is(err, fs.ErrNotExist) {
		f.cursor.Format = cmp.Or(format, Parquet)
		return errors.Join(disk.SyncDir(f.dir), disk.SyncDir(filepath.Dir(filepath.Clean(f.dir))))
	} else if err != nil {
		return err
	}
	if json.Unmarshal(text, f.cursor) != nil || encoders[f.cursor.Format] == nil {
		return hint.With(fmt.Errorf("%s is damaged", f.cursorFile()), "write the changes into a new folder; a loader that remembers _seq skips what it has")
	}
	if format != "" && format != f.cursor.Format {
		return hint.Usage(hint.With(fmt.Errorf("%s holds changes as %s, not %s", f.dir, f.cursor.Format, format), "give each format a folder of its own"))
	}
	return nil
}

// resume delivers what a killed run had promised, and drops what it had only staged.
func (f *folder) resume() error {
	if err := f.deliver(); err != nil {
		return err
	}
	leftovers, err := os.ReadDir(f.stage())
	for _, entry := range leftovers {
		err = errors.Join(err, disk.Remove(filepath.Join(f.stage(), entry.Name())))
	}
	return err
}

// write stages the nth file of a sync.
func (f *folder) write(seq, n int, fill func(io.Writer) error) error {
	file, err := f.files.Create(f.staged(seq, n))
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 256<<10)
	if err = fill(out); err == nil {
		err = out.Flush()
	}
	if err == nil {
		err = file.Sync()
	}
	return errors.Join(err, file.Close())
}

// advance promises a sync's staged files, and delivers them.
func (f *folder) advance(sync mark, outputs []string) error {
	f.cursor.Sync, f.cursor.Outputs = sync, outputs
	if err := disk.SyncDir(f.stage()); err != nil {
		return err
	}
	if err := f.save(); err != nil {
		return err
	}
	return f.deliver()
}

func (f *folder) save() error {
	text, err := json.Marshal(f.cursor)
	if err != nil {
		return err
	}
	return f.files.Replace(f.cursorFile(), text, disk.Durable)
}

func (f *folder) deliver() error {
	changed := map[string]bool{ownDir + "/staged": true}
	for n, name := range f.cursor.Outputs {
		staged, target := f.staged(f.cursor.Sync.Seq, n), filepath.Join(f.dir, filepath.FromSlash(name))
		for dir := name; dir != "."; changed[dir] = true {
			dir = path.Dir(dir)
		}
		if _, err := os.Stat(staged); errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if _, err := os.Lstat(target); err == nil {
			return hint.With(fmt.Errorf("%s exists already", target), "move it away; a file of changes is never rewritten")
		}
		if err := f.files.MkdirAll(filepath.Dir(target)); err != nil {
			return err
		}
		if err := disk.Rename(staged, target); err != nil {
			return err
		}
		f.delivered(name)
	}
	// The renames, a killed run's too, must be durable before the cursor moves on and forgets them.
	for dir := range changed {
		if err := disk.SyncDir(filepath.Join(f.dir, filepath.FromSlash(dir))); err != nil && !errors.Is(err, fs.ErrNotExist) { // a loader may tidy up at once
			return err
		}
	}
	return nil
}
