package verify

import (
	"crypto/ed25519"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"
)

var testKey, _ = ssh.NewPublicKey(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)).Public())

func withKey(line string) string {
	return strings.ReplaceAll(line, "KEY", strings.TrimSpace(string(ssh.MarshalAuthorizedKey(testKey))))
}

func TestAllowedSigners(t *testing.T) {
	when := time.Date(2026, time.May, 1, 12, 0, 0, 0, time.UTC)
	for line, want := range map[string]bool{
		"KEY a comment": true,
		"# note\r\n\r\n\"a b@localhost\" KEY\r\n":                      true,
		`a@localhost namespaces="file,g*",valid-after="20260501Z" KEY`: true,
		`a@localhost namespaces="file" KEY`:                            false,
		`a@localhost namespaces="*,!git" KEY`:                          false,
		`a@localhost valid-before="202605011159Z" KEY`:                 false,
		`a@localhost valid-after="20260501120001Z" KEY`:                false,
		`a@localhost cert-authority KEY`:                               false,
	} {
		if allowed, err := parseSigners(withKey(line)); allowed.allow(testKey, when) != want {
			t.Errorf("%q: want %t (%v)", line, want, err)
		}
	}
}

func FuzzAllowedSigners(f *testing.F) {
	f.Add(withKey(`a namespaces="git",valid-before="20260501Z" KEY`))
	f.Fuzz(func(t *testing.T, text string) {
		if allowed, err := parseSigners(text); (err == nil) != (len(allowed) > 0) {
			t.Fatalf("%d keys, with the error %v", len(allowed), err)
		}
	})
}
