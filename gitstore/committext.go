package gitstore

import (
	"bytes"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/datamirror/datamirror/gitstore/pack"
)

// CommitText is a commit in the parts that rewriting history changes, and the rest byte for byte.
type CommitText struct {
	Tree    ID
	Parents []ID
	// Seal is the header lines that hold signatures.
	Seal string

	headers, message string
}

func (c CommitText) encode() []byte {
	text := "tree " + c.Tree.String() + "\n"
	for _, parent := range c.Parents {
		text += "parent " + parent.String() + "\n"
	}
	return []byte(text + c.headers + c.Seal + "\n" + c.message)
}

// ID returns the id that the commit has.
func (c CommitText) ID() ID { return idOf(plumbing.CommitObject, c.encode()) }

// Signed returns the armoured signature, if any, and the bytes that it signs.
func (c CommitText) Signed() (signature string, payload []byte) {
	signature, c.Seal = strings.ReplaceAll(strings.TrimPrefix(c.Seal, "gpgsig "), "\n ", "\n"), ""
	return signature, c.encode()
}

// SealIsSignatures is false if Seal would add anything else to the commit.
func (c CommitText) SealIsSignatures() bool {
	for line := range strings.Lines(c.Seal) {
		if !strings.HasSuffix(line, "\n") || !strings.HasPrefix(line, "gpgsig") && line[0] != ' ' {
			return false
		}
	}
	return !strings.HasPrefix(c.Seal, " ")
}

// ReadCommitText reads a commit for rewriting.
func (r *Repo) ReadCommitText(id ID) (c CommitText, err error) {
	text, err := r.readText(id, plumbing.CommitObject)
	headers, message, _ := strings.Cut(text, "\n\n")
	c.message = message
	part := &c.headers
	for line := range strings.Lines(headers + "\n") {
		switch key, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " "); key {
		case "tree":
			c.Tree = plumbing.NewHash(value)
			continue
		case "parent":
			c.Parents = append(c.Parents, plumbing.NewHash(value))
			continue
		case "gpgsig", "gpgsig-sha256":
			part = &c.Seal
		case "": // it continues the header before it
		default:
			part = &c.headers
		}
		*part += line
	}
	return c, err
}

// AddCommitText stores a commit without its old seal, and signed if sign is set.
func (b *Batch) AddCommitText(c CommitText, sign Signer) (ID, error) {
	if c.Seal = ""; sign != nil {
		signature, err := sign(c.encode())
		if err != nil {
			return ID{}, err
		}
		c.Seal = "gpgsig " + strings.ReplaceAll(signature, "\n", "\n ") + "\n"
	}
	data := c.encode()
	id := idOf(plumbing.CommitObject, data)
	if b.repo.Has(id) {
		return id, nil
	}
	return id, b.addWhole(pack.Object{ID: id, Type: plumbing.CommitObject, Size: int64(len(data))}, bytes.NewReader(data))
}
