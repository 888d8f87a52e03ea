package message

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
)

const (
	receiptSubject = "Purge "
	receiptTrailer = "Purge-Receipt: 1"
)

// Receipt is the message of the commit that ends a purge. It holds all that is
// needed to compute the old commits' ids from the new commits, and none of the purged content.
// It is a stored format, described in docs/purge.md.
type Receipt struct {
	// Rewrites come in the order of gitstore's Ancestry, so the last is the old tip.
	Rewrites []Rewrite
	// Kept are the blobs of purged paths that other paths hold too.
	Kept []gitstore.ID
}

// Rewrite is one commit before and after a purge.
type Rewrite struct {
	Old, New gitstore.ID
	// Seal is the signature headers of the old commit.
	Seal string
	// Files are the purged files that differ from those of the rewrite before.
	Files []PurgedFile
}

// PurgedFile is one version of a purged path. The zero Blob says that the path was absent.
type PurgedFile struct {
	Path string
	Mode gitstore.Mode
	Blob gitstore.ID
}

// OldTip is the commit that main pointed to before the purge.
func (r *Receipt) OldTip() gitstore.ID { return r.Rewrites[len(r.Rewrites)-1].Old }

// Paths returns the purged paths in order.
func (r *Receipt) Paths() (paths []string) {
	seen := map[string]bool{}
	for _, rewrite := range r.Rewrites {
		for _, file := range rewrite.Files {
			if !seen[file.Path] {
				seen[file.Path], paths = true, append(paths, file.Path)
			}
		}
	}
	slices.Sort(paths)
	return paths
}

// String returns the message.
func (r *Receipt) String() string {
	var text strings.Builder
	paths := r.Paths()
	subject := fmt.Sprintf("%d files", len(paths))
	if len(paths) == 1 {
		subject = Quote(paths[0])
	}
	text.WriteString(receiptSubject + subject + " from history\n\n")
	for _, rewrite := range r.Rewrites {
		fmt.Fprintf(&text, "Rewrote %s as %s\n", rewrite.Old, rewrite.New)
		for _, file := range rewrite.Files {
			if file.Blob.IsZero() {
				fmt.Fprintf(&text, "  gone %s\n", Quote(file.Path))
			} else {
				fmt.Fprintf(&text, "  file %o %s %s\n", uint32(file.Mode), file.Blob, Quote(file.Path))
			}
		}
		if rewrite.Seal != "" {
			fmt.Fprintf(&text, "  seal %s\n", strconv.Quote(rewrite.Seal))
		}
	}
	for _, blob := range r.Kept {
		fmt.Fprintf(&text, "Kept %s\n", blob)
	}
	return text.String() + "\n" + receiptTrailer + "\n"
}

// IsReceipt reports whether a message claims to be a receipt.
func IsReceipt(text string) bool {
	return strings.HasPrefix(text, receiptSubject) && strings.HasSuffix(text, "\n\n"+receiptTrailer+"\n")
}

// ParseReceipt reads a message for which IsReceipt is true.
func ParseReceipt(text string) (*Receipt, error) {
	_, body, _ := strings.Cut(strings.TrimSuffix(text, "\n\n"+receiptTrailer+"\n"), "\n\n")
	r, number := &Receipt{}, 2
	for line := range strings.SplitSeq(body, "\n") {
		if number++; !r.parseLine(line) {
			return nil, fmt.Errorf("line %d of the receipt is malformed", number)
		}
	}
	return r, nil
}

func (r *Receipt) parseLine(line string) bool {
	word, rest, _ := strings.Cut(strings.TrimPrefix(line, "  "), " ")
	if word == "Rewrote" {
		before, after, _ := strings.Cut(rest, " as ")
		old, oldOK := gitstore.ParseID(before)
		rewritten, newOK := gitstore.ParseID(after)
		r.Rewrites = append(r.Rewrites, Rewrite{Old: old, New: rewritten})
		return oldOK && newOK
	}
	if len(r.Rewrites) == 0 {
		return false
	}
	switch rewrite := &r.Rewrites[len(r.Rewrites)-1]; word {
	case "file":
		octal, rest, _ := strings.Cut(rest, " ")
		hex, path, _ := strings.Cut(rest, " ")
		mode, err := strconv.ParseUint(octal, 8, 32)
		blob, ok := gitstore.ParseID(hex)
		file := PurgedFile{unquote(path), gitstore.Mode(mode), blob}
		rewrite.Files = append(rewrite.Files, file)
		// A NUL would let one name stand for several entries of a tree.
		return err == nil && ok && !blob.IsZero() && !(gitstore.Entry{Mode: file.Mode}).IsDir() && !strings.Contains(file.Path, "\x00")
	case "gone":
		rewrite.Files = append(rewrite.Files, PurgedFile{Path: unquote(rest)})
		return true
	case "seal":
		rewrite.Seal = unquote(rest)
		return gitstore.CommitText{Seal: rewrite.Seal}.SealIsSignatures()
	case "Kept":
		blob, ok := gitstore.ParseID(rest)
		r.Kept = append(r.Kept, blob)
		return ok
	}
	return false
}
