// Package secrets keeps credentials out of text that other programs wrote.
package secrets

import (
	"cmp"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
)

const (
	mask = "***"
	// A shorter value cannot be masked without mangling ordinary words.
	minLength = 4
)

var (
	userInfo    = regexp.MustCompile(`(://)[^/\s]*@`)
	query       = regexp.MustCompile(`(://[^\s"'?]*\?)[^\s"']+`)
	secretNames = regexp.MustCompile(`(?i)SECRET|TOKEN|PASSWORD|_PASS$|_KEY$|_KEY_ID$|SAS_URL`)
)

// Scrubber masks known secrets, and the parts of any URL that may hold one.
type Scrubber struct{ known *strings.Replacer }

// NewScrubber masks the given values, and those of environment variables that are named like secrets.
func NewScrubber(values ...string) Scrubber {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); secretNames.MatchString(name) && len(value) >= 2*minLength {
			values = append(values, value)
		}
	}
	slices.SortFunc(values, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	var pairs []string
	for _, value := range values {
		if len(value) >= minLength {
			pairs = append(pairs, value, mask, url.QueryEscape(value), mask)
		}
	}
	return Scrubber{strings.NewReplacer(pairs...)}
}

// Scrub returns text with its secrets masked.
func (s Scrubber) Scrub(text string) string { return ScrubURLs(s.known.Replace(text)) }

// ScrubURLs masks the user, password and query of each URL in text.
func ScrubURLs(text string) string {
	return query.ReplaceAllString(userInfo.ReplaceAllString(text, "${1}"+mask+"@"), "${1}"+mask)
}

// InURL returns the user, password and query values of a URL.
func InURL(text string) (values []string) {
	parsed, err := url.Parse(text)
	if err != nil {
		return nil
	}
	if password, set := parsed.User.Password(); set {
		values = append(values, password)
	} else if strings.HasPrefix(parsed.Scheme, "http") {
		values = append(values, parsed.User.Username()) // a token often stands alone
	}
	return append(values, parsed.Query()["sig"]...)
}
