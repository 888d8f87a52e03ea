package state

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"unicode"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/unicode/norm"

	"github.com/datamirror/datamirror/gitstore/disk"
)

// StagingDir is the folder below the mirror's own that holds downloads until they are committed.
const StagingDir = "staged"

// Staging holds downloaded files and a journal of them, so that a run that was
// cut short leaves its downloads to the next. Nothing in it is synced to disk:
// whoever reuses a file checks its hash. It is safe for concurrent use.
type Staging struct {
	sharing disk.Sharing
	dir     string
	source  string
	earlier map[string]*Fingerprint
	names   sync.Map

	// Ready creates the folder and the journal on its first call.
	Ready   func() error
	journal *disk.File
}

// Staging opens the downloads that earlier runs made from source.
func (s Store) Staging(source string) *Staging {
	return openStaging(s.repo.Sharing, s.repo.OwnPath(StagingDir), source)
}

// ScratchStaging keeps downloads in dir, for a run that must not change the mirror.
func ScratchStaging(dir string) *Staging { return openStaging(disk.Sharing{}, dir, "") }

func openStaging(sharing disk.Sharing, dir, source string) *Staging {
	st := &Staging{sharing: sharing, dir: dir, source: source, earlier: map[string]*Fingerprint{}}
	intact := st.readJournal()
	st.Ready = sync.OnceValue(func() (err error) {
		if err := st.sharing.MkdirAll(st.dir); err != nil {
			return err
		}
		if st.journal, err = st.sharing.Open(st.journalPath(), os.O_WRONLY|os.O_APPEND, 0o666); err != nil {
			return err
		}
		return st.journal.Truncate(intact)
	})
	return st
}

func (st *Staging) journalPath() string { return filepath.Join(st.dir, "journal-"+fileName(st.source)) }

// A journal entry is a length, a checksum and a fingerprint.
const entryHead = 4 + 8

// readJournal returns the length of the part that is intact.
func (st *Staging) readJournal() (intact int64) {
	data, _ := os.ReadFile(st.journalPath()) // no journal, nothing to reuse
	for len(data) >= entryHead {
		end := entryHead + int(binary.LittleEndian.Uint32(data))
		if end > len(data) || binary.LittleEndian.Uint64(data[4:]) != xxh3.HashSeed(data[entryHead:end], layout) {
			break
		}
		for _, print := range decodePrints(data[entryHead:end]) {
			st.earlier[print.Path] = &print
		}
		data, intact = data[end:], intact+int64(end)
	}
	return intact
}

// File is where the download of a path goes. Where that is safe on any file system, it has its
// own name, in a folder that stands for its own, so that a new folder can enter the work tree whole.
func (st *Staging) File(path string) string {
	const separator = string(filepath.Separator)
	cut := strings.LastIndexByte(path, '/') + 1
	if name := path[cut:]; runtime.GOOS == "linux" && isPlainName(name) {
		// On a disk that ignores letter case, two downloads must not share a file.
		if owner, _ := st.names.LoadOrStore(path[:cut]+strings.ToLower(name), path); owner == path {
			return st.dir + separator + fileName(path[:cut]) + ".d" + separator + name
		}
	}
	return st.dir + separator + fileName(path)
}

func isPlainName(name string) bool {
	odd := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '.' && r != '_' && r != '-'
	}
	return len(name) < 128 && !strings.ContainsFunc(name, odd) && !strings.HasSuffix(name, ".") && norm.NFC.IsNormalString(name)
}

// Earlier returns what an earlier run downloaded for a path, or nil.
func (st *Staging) Earlier(path string) *Fingerprint { return st.earlier[path] }

// Holds reports whether an earlier run downloaded a path that matches.
func (st *Staging) Holds(matches func(path string) bool) bool {
	for path := range st.earlier {
		if matches(path) {
			return true
		}
	}
	return false
}

// Record notes that a path's file is complete. Ready must have succeeded.
func (st *Staging) Record(print *Fingerprint) error {
	entry := print.appendTo(make([]byte, entryHead, 256))
	binary.LittleEndian.PutUint32(entry, uint32(len(entry)-entryHead))
	binary.LittleEndian.PutUint64(entry[4:], xxh3.HashSeed(entry[entryHead:], layout))
	_, err := st.journal.Write(entry)
	return err
}

// Close leaves the downloads for the next run.
func (st *Staging) Close() (err error) {
	if st.journal != nil {
		err, st.journal = st.journal.Close(), nil
	}
	return err
}

// Clear drops the downloads.
func (st *Staging) Clear() error { return errors.Join(st.Close(), disk.RemoveAll(st.dir)) }
