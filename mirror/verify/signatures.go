package verify

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hiddeco/sshsig"
	"golang.org/x/crypto/ssh"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/hint"
)

// signer is a key that may sign commits within a time, either end of which may be open.
type signer struct {
	key           ssh.PublicKey
	after, before time.Time
}

type signers []signer

func (s signers) allow(key ssh.PublicKey, when time.Time) bool {
	return slices.ContainsFunc(s, func(s signer) bool {
		return bytes.Equal(s.key.Marshal(), key.Marshal()) && !when.Before(s.after) && (s.before.IsZero() || !when.After(s.before))
	})
}

func (v *verifier) loadSigners() error {
	if v.AllowedSigners != "" {
		text, err := os.ReadFile(v.AllowedSigners)
		if err == nil {
			v.signers, err = parseSigners(string(text))
		}
		if err != nil {
			return hint.Usage(hint.With(fmt.Errorf("--allowed-signers: %w", err), "each line is like: datamirror@localhost ssh-ed25519 AAAA..."))
		}
	} else if v.Anchor != "" && v.Config.Commit.SigningKey != "" {
		key, err := mirror.LoadKey(v.Config.Commit.SigningKey)
		if err != nil {
			return hint.With(err, "name the public key with --allowed-signers instead")
		}
		v.signers = signers{{key: key.PublicKey()}}
	}
	return nil
}

var principals = regexp.MustCompile(`^("[^"]*"|\S+)\s+`)

// parseSigners reads ssh-keygen's allowed-signers format, and a plain .pub file. Like git, it lets any principal sign.
func parseSigners(text string) (allowed signers, err error) {
	for i, line := range strings.Split(strings.TrimPrefix(text, "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		key, _, options, _, err := ssh.ParseAuthorizedKey([]byte(principals.ReplaceAllString(line, "")))
		if err != nil {
			key, _, options, _, err = ssh.ParseAuthorizedKey([]byte(line))
		}
		s, forGit := signer{key: key}, true
		if err == nil {
			forGit, err = s.restrict(options)
		}
		if err != nil {
			return nil, fmt.Errorf("line %d: %w", i+1, err)
		} else if forGit {
			allowed = append(allowed, s)
		}
	}
	if len(allowed) == 0 {
		return nil, errors.New("it holds no key that may sign commits")
	}
	return allowed, nil
}

func (s *signer) restrict(options []string) (forGit bool, err error) {
	forGit = true
	for _, option := range options {
		name, value, _ := strings.Cut(option, "=")
		switch value = strings.Trim(value, `"`); strings.ToLower(name) {
		case "namespaces":
			matches := func(prefix string) bool {
				return slices.ContainsFunc(strings.Split(value, ","), func(pattern string) bool {
					pattern, found := strings.CutPrefix(pattern, prefix)
					matched, _ := path.Match(pattern, mirror.SignatureNamespace) // a malformed pattern matches nothing
					return found && matched
				})
			}
			forGit = matches("") && !matches("!")
		case "valid-after":
			s.after, err = parseKeyTime(value)
		case "valid-before":
			s.before, err = parseKeyTime(value)
		default:
			err = fmt.Errorf("the option %s is not supported", name)
		}
		if err != nil {
			break
		}
	}
	return forGit, err
}

// parseKeyTime reads YYYYMMDD[HHMM[SS]][Z].
func parseKeyTime(text string) (time.Time, error) {
	const layout = "20060102150405"
	zone := time.Local
	digits, isUTC := strings.CutSuffix(text, "Z")
	if isUTC {
		zone = time.UTC
	}
	return time.ParseInLocation(layout[:min(max(len(digits), 8), len(layout))], digits, zone)
}

// checkSignatures covers the syncs and receipts after the anchor; the anchor's id vouches for the rest.
func (v *verifier) checkSignatures() error {
	if len(v.signers) == 0 {
		v.skip("no key to check them against; give --allowed-signers")
		return nil
	}
	if v.audited == nil {
		v.audited = v.history.Commits
	}
	checked := 0
	for _, commit := range v.audited {
		if !isOurs(commit) {
			continue
		}
		checked++
		text, err := v.Repo.ReadCommitText(commit.ID)
		if err != nil {
			return err
		}
		code, detail := v.judgeSeal(text, commit.Committer.When)
		if text.ID() != commit.ID {
			code, detail = "bad_signature", "has headers that its signature does not cover"
		}
		// A purge signs whatever calls itself a sync, and must not make a forgery good.
		if original, rewritten := v.originals[commit.ID]; rewritten && code == "" {
			code, detail = v.judgeSeal(original, commit.Committer.When)
			detail = "as it was before a purge " + detail
		}
		if code != "" {
			v.find(code, "", fmt.Sprintf("commit %.7s of %s %s", commit.ID, commit.Committer.When.Format(time.DateOnly), detail),
				"if the mirror had another key then, add it to --allowed-signers, and if it had none, use a later anchor; else "+rewrittenRepair)
		}
	}
	v.done("%s against %s", count(checked, "commit"), count(len(v.signers), "key"))
	return nil
}

func (v *verifier) keepOriginal(id gitstore.ID, original gitstore.CommitText) {
	if len(v.signers) > 0 {
		v.originals[id] = original
	}
}

func (v *verifier) judgeSeal(commit gitstore.CommitText, when time.Time) (code, detail string) {
	seal, payload := commit.Signed()
	if seal == "" {
		return "unsigned", "is not signed"
	}
	signature, err := sshsig.Unarmor([]byte(seal))
	if err == nil {
		err = sshsig.Verify(bytes.NewReader(payload), signature, signature.PublicKey, signature.HashAlgorithm, mirror.SignatureNamespace)
	}
	if err != nil {
		return "bad_signature", "has no valid SSH signature"
	}
	if !v.signers.allow(signature.PublicKey, when) {
		return "unknown_signer", "is signed by " + ssh.FingerprintSHA256(signature.PublicKey) + ", which is not allowed"
	}
	return "", ""
}
