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

	"golang.org/x/crypto/ssh"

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
