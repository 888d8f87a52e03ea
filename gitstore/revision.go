package gitstore

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"

	git "github.com/go-git/go-git/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/storage/memory"
)

// ErrNoRevision says that a revision names no commit.
var ErrNoRevision = errors.New("no such revision")

// Resolve returns the commit that a git revision names, such as "main~2", "days/2026-05-28" or a short id.
func (r *Repo) Resolve(revision string) (ID, error) {
	repository := git.Repository{Storer: revisionSource{memory.NewStorage(), r}}
	// go-git skips over reflog and date syntax, and would answer with the wrong commit.
	if !bytes.ContainsAny([]byte(revision), "@:") {
		if id, err := repository.ResolveRevision(plumbing.Revision(revision)); err == nil {
			return *id, nil
		}
	}
	return ID{}, fmt.Errorf("%q: %w", revision, ErrNoRevision)
}

// revisionSource gives go-git's revision parser our refs and objects.
type revisionSource struct {
	*memory.Storage
	repo *Repo
}

func (s revisionSource) Reference(name plumbing.ReferenceName) (*plumbing.Reference, error) {
	if name != plumbing.HEAD && name.Validate() != nil {
		return nil, plumbing.ErrReferenceNotFound
	}
	id, err := s.repo.Ref(name.String())
	if err == nil && id.IsZero() {
		err = plumbing.ErrReferenceNotFound
	}
	return plumbing.NewHashReference(name, id), err
}

func (s revisionSource) EncodedObject(kind plumbing.ObjectType, id ID) (plumbing.EncodedObject, error) {
	return s.repo.encodedObject(kind, id)
}

// HashesWithPrefix serves short ids, of which git wants at least four digits.
func (s revisionSource) HashesWithPrefix(prefix []byte) (ids []ID, err error) {
	if len(prefix) < 2 {
		return nil, nil
	}
	for _, p := range s.repo.packs.all() {
		ids = append(ids, p.WithPrefix(prefix)...)
	}
	folder := hex.EncodeToString(prefix[:1])
	loose, _ := os.ReadDir(s.repo.path("objects/" + folder)) // most such folders do not exist
	for _, entry := range loose {
		if id, ok := ParseID(folder + entry.Name()); ok && bytes.HasPrefix(id[:], prefix) {
			ids = append(ids, id)
		}
	}
	plumbing.HashesSort(ids)
	return slices.Compact(ids), nil
}

// encodedObject reads a small object in the form that go-git decodes.
func (r *Repo) encodedObject(kind plumbing.ObjectType, id ID) (plumbing.EncodedObject, error) {
	encoded := &plumbing.MemoryObject{}
	return encoded, r.withObject(id, kind, func(found *stored) error {
		if encoded.SetType(found.kind); found.kind == plumbing.BlobObject {
			return plumbing.ErrObjectNotFound
		}
		return r.copyObject(encoded, id, found)
	})
}
