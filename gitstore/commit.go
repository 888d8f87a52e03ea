package gitstore

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/object"
)

// Signature says who made a commit, and when.
type Signature = object.Signature

// Commit is a commit's content. ID is ignored when one is added.
type Commit struct {
	ID                ID
	Tree              ID
	Parents           []ID
	Author, Committer Signature
	Message           string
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
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(plumbing.CommitObject)
	_, _ = io.WriteString(encoded, headers+"\n\n") // memory takes every write
	var c object.Commit
	if err := c.Decode(encoded); err != nil {
		return nil, fmt.Errorf("commit %s: %w", id, err)
	}
	return &Commit{id, c.TreeHash, c.ParentHashes, c.Author, c.Committer, message}, nil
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
	var author, committer strings.Builder
	if err := errors.Join(c.Author.Encode(&author), c.Committer.Encode(&committer)); err != nil {
		return ID{}, err
	}
	headers := "author " + author.String() + "\ncommitter " + committer.String() + "\n"
	return b.AddCommitText(CommitText{Tree: c.Tree, Parents: c.Parents, headers: headers, message: c.Message}, sign)
}
