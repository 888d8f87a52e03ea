package state

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
)

// layout seeds each file's checksum. Raise it when a field changes its meaning.
const layout = 1

const (
	datasetSuffix = ".dataset"
	printsSuffix  = ".prints"
)

// Store reads and writes the cache of one mirror.
type Store struct{ repo *gitstore.Repo }

// Of returns a mirror's cache.
func Of(repo *gitstore.Repo) Store { return Store{repo} }

func (s Store) dir() string { return s.repo.OwnPath("cache") }

// fileName turns any path into a short name that is safe on every file system.
func fileName(path string) string { return fmt.Sprintf("%x", xxh3.HashString128(path).Bytes()) }

func (s Store) path(dataset, suffix string) string {
	return filepath.Join(s.dir(), fileName(dataset)+suffix)
}

// Datasets returns every dataset that is remembered, by name.
func (s Store) Datasets() map[string]*Dataset {
	datasets := map[string]*Dataset{}
	entries, _ := os.ReadDir(s.dir()) // no folder, no memory
	for _, entry := range entries {
		var d Dataset
		if strings.HasSuffix(entry.Name(), datasetSuffix) && load(filepath.Join(s.dir(), entry.Name()), &d) {
			datasets[d.Name] = &d
		}
	}
	return datasets
}

// Save remembers a dataset.
func (s Store) Save(d *Dataset) error { return s.save(s.path(d.Name, datasetSuffix), d) }

// Forget drops all memory of a dataset.
func (s Store) Forget(name string) error {
	return errors.Join(disk.Remove(s.path(name, datasetSuffix)), disk.Remove(s.path(name, printsSuffix)))
}

// DayRefs says that Count day refs were right when Commit was the last sync.
type DayRefs struct {
	Commit gitstore.ID
	Count  int
}

// DayRefs returns what SaveDayRefs was last given.
func (s Store) DayRefs() (refs DayRefs) {
	load(filepath.Join(s.dir(), "days"), &refs)
	return refs
}

// SaveDayRefs spares the next sync from reading all history to check them.
func (s Store) SaveDayRefs(refs DayRefs) error { return s.save(filepath.Join(s.dir(), "days"), refs) }

func (s Store) save(path string, value any) error {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(value); err != nil {
		return err
	}
	return s.write(path, data.Bytes())
}

func load(path string, into any) bool {
	return gob.NewDecoder(bytes.NewReader(read(path))).Decode(into) == nil
}

func (s Store) write(path string, data []byte) error {
	return s.repo.Sharing.Replace(path, binary.BigEndian.AppendUint64(data, xxh3.HashSeed(data, layout)), disk.Disposable)
}

// read returns nil unless the file is as write left it.
func read(path string) []byte {
	data, err := os.ReadFile(path)
	end := len(data) - 8
	if err != nil || end < 0 || binary.BigEndian.Uint64(data[end:]) != xxh3.HashSeed(data[:end], layout) {
		return nil
	}
	return data[:end]
}
