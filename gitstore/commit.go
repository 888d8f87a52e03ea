package gitstore

import (
	"bytes"
	"fmt"
	"io"
	"iter"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/datamirror/datamirror/gitstore/pack"
)

// Signature says who made a commit, and when.
type Signature = object.Signature

// Commit is a commit's content. ID and Seal are ignored when one is added.
type Commit struct {
	ID                ID
	Tree              ID
	Parents           []ID
	Author, Committer Signature
	Message           string
	// Seal is the armoured cryptographic signature, if any.
	Seal string
}

// Parent is the first parent, or the zero ID.
func (c *Commit) Parent() ID {
	if len(c.Parents) == 0 {
		return ID{}
	}
	return c.Parents[0]
}

// Signer returns the armoured signature of a commit's payload.
type Signer func(payload []byte) (string, error)

// ReadCommit reads one commit.
func (r *Repo) ReadCommit(id ID) (*Commit, error) {
	text, err := r.readText(id, plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	// go-git gets only the headers, since it would copy a long message line by line.
	headers, message, _ := strings.Cut(text, "\n\n")
	c, err := decodeCommit(id, headers+"\n\n")
	if err != nil {
		return nil, err
	}
	return &Commit{id, c.TreeHash, c.ParentHashes, c.Author, c.Committer, message, c.PGPSignature}, nil
}

func decodeCommit(id ID, text string) (*object.Commit, error) {
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(plumbing.CommitObject)
	_, _ = io.WriteString(encoded, text) // memory takes every write
	var decoded object.Commit
	if err := decoded.Decode(encoded); err != nil {
		return nil, fmt.Errorf("commit %s: %w", id, err)
	}
	return &decoded, nil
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

// SignedPayload returns the bytes that a commit's Seal signs.
func (r *Repo) SignedPayload(id ID) ([]byte, error) {
	text, err := r.readText(id, plumbing.CommitObject)
	if err != nil {
		return nil, err
	}
	decoded, err := decodeCommit(id, text)
	if err != nil {
		return nil, err
	}
	return encode(decoded.EncodeWithoutSignature)
}

// History yields the commits from tip back along first parents. It ends after an error.
func (r *Repo) History(tip ID) iter.Seq2[*Commit, error] {
	return func(yield func(*Commit, error) bool) {
		for id := tip; !id.IsZero(); {
			commit, err := r.ReadCommit(id)
			if !yield(commit, err) || err != nil {
				return
			}
			id = commit.Parent()
		}
	}
}

// TreeOf returns a commit's tree. The zero ID gives the zero ID.
func (r *Repo) TreeOf(commit ID) (ID, error) {
	if commit.IsZero() {
		return ID{}, nil
	}
	read, err := r.ReadCommit(commit)
	if err != nil {
		return ID{}, err
	}
	return read.Tree, nil
}

// AddCommit stores a commit, signed if sign is set.
func (b *Batch) AddCommit(c *Commit, sign Signer) (ID, error) {
	commit := object.Commit{TreeHash: c.Tree, ParentHashes: c.Parents, Author: c.Author, Committer: c.Committer, Message: c.Message}
	data, err := encode(commit.Encode)
	if err == nil && sign != nil {
		if commit.PGPSignature, err = sign(data); err == nil {
			data, err = encode(commit.Encode)
		}
	}
	if err != nil {
		return ID{}, err
	}
	id := idOf(plumbing.CommitObject, data)
	return id, b.addWhole(pack.Object{ID: id, Type: plumbing.CommitObject, Size: int64(len(data))}, bytes.NewReader(data))
}

func encode(into func(plumbing.EncodedObject) error) ([]byte, error) {
	var encoded plumbing.MemoryObject
	if err := into(&encoded); err != nil {
		return nil, err
	}
	reader, err := encoded.Reader()
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
