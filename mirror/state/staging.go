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

	mu     sync.Mutex
	pieces map[string][]Piece
	// owners maps the hash of a path with its name in lower case to that of the path that has the name.
	owners map[uint64]uint64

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
	st := &Staging{sharing: sharing, dir: dir, source: source, earlier: map[string]*Fingerprint{},
		pieces: map[string][]Piece{}, owners: map[uint64]uint64{}}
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

// A journal entry is a length and a checksum; then its kind, a piece's numbers if it is one, and a fingerprint.
const entryHead = 4 + 8

const (
	fileEntry byte = iota
	pieceEntry
	restartEntry
)

// readJournal returns the length of the part that is intact.
func (st *Staging) readJournal() (intact int64) {
	data, _ := os.ReadFile(st.journalPath()) // no journal, nothing to reuse
	for len(data) >= entryHead {
		end := entryHead + int(binary.LittleEndian.Uint32(data))
		if end <= entryHead || end > len(data) || binary.LittleEndian.Uint64(data[4:]) != xxh3.HashSeed(data[entryHead:end], layout) {
			break
		}
		st.replay(data[entryHead], data[entryHead+1:end])
		data, intact = data[end:], intact+int64(end)
	}
	return intact
}

func (st *Staging) replay(kind byte, body []byte) {
	var head []byte
	if kind == pieceEntry {
		head, body = body[:pieceHead], body[pieceHead:]
	}
	for _, print := range decodePrints(body) {
		switch kind {
		case fileEntry:
			st.earlier[print.Path] = &print
		case pieceEntry:
			st.addPiece(decodePiece(head, print))
		case restartEntry:
			st.dropPieces(print.Path)
		}
	}
}

// File is where the download of a path goes. Where that is safe on any file system, it has its
// own name, in a folder that stands for its own, so that a new folder can enter the work tree whole.
func (st *Staging) File(path string) string {
	const separator = string(filepath.Separator)
	cut := strings.LastIndexByte(path, '/') + 1
	if name := path[cut:]; runtime.GOOS == "linux" && isPlainName(name) && st.claim(path[:cut]+strings.ToLower(name), path) {
		return st.dir + separator + fileName(path[:cut]) + ".d" + separator + name
	}
	return st.dir + separator + fileName(path)
}

// claim keeps two downloads from sharing a file on a disk that ignores letter case.
func (st *Staging) claim(folded, path string) bool {
	key, claimant := xxh3.HashString(folded), xxh3.HashString(path)
	st.mu.Lock()
	defer st.mu.Unlock()
	if _, taken := st.owners[key]; !taken {
		st.owners[key] = claimant
	}
	return st.owners[key] == claimant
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
func (st *Staging) Record(print *Fingerprint) { st.record(fileEntry, nil, print) }

func (st *Staging) record(kind byte, head []byte, print *Fingerprint) {
	entry := print.appendTo(append(append(make([]byte, entryHead, 256), kind), head...))
	binary.LittleEndian.PutUint32(entry, uint32(len(entry)-entryHead))
	binary.LittleEndian.PutUint64(entry[4:], xxh3.HashSeed(entry[entryHead:], layout))
	_, _ = st.journal.Write(entry) // without its entry, a crash costs one more download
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
