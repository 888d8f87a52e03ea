package s3test_test

import (
	"crypto/md5"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/datamirror/datamirror/remotes/s3test"
)

var modified = time.Date(2026, 5, 28, 9, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, dir, key, content string) {
	t.Helper()
	path := filepath.Join(dir, key)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o644))
	must(t, os.Chtimes(path, modified, modified))
}

// start serves files that each hold "0123456789".
func start(t *testing.T, options s3test.Options, keys ...string) (*s3test.Server, string) {
	t.Helper()
	dir := t.TempDir()
	for _, key := range keys {
		write(t, dir, key, "0123456789")
	}
	server, err := s3test.Start(dir, options)
	must(t, err)
	t.Cleanup(server.Close)
	return server, dir
}

type answer struct {
	status int
	header http.Header
	body   string
}

func ask(t *testing.T, server *s3test.Server, method, path, byteRange string) answer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, server.URL()+"/"+s3test.Bucket+path, nil)
	must(t, err)
	request.Header.Set("Range", byteRange)
	response, err := http.DefaultClient.Do(request)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return answer{response.StatusCode, response.Header, string(body)}
}

func TestPagesHoldEachNameOnce(t *testing.T) {
	server, _ := start(t, s3test.Options{}, "c", "d/a&b +.csv", "d/m/1", "d/m/2", "d/m0", "d/売上/1", "e")
	for _, version := range []string{"1", "2"} {
		query := url.Values{"list-type": {version}, "prefix": {"d/"}, "delimiter": {"/"}, "max-keys": {"1"}, "encoding-type": {"url"}}
		var names []string
		for more := true; more; {
			var page struct {
				Key                               string `xml:"Contents>Key"`
				Folder                            string `xml:"CommonPrefixes>Prefix"`
				NextMarker, NextContinuationToken string
				IsTruncated                       bool
			}
			must(t, xml.Unmarshal([]byte(ask(t, server, "GET", "?"+query.Encode(), "").body), &page))
			name, _ := url.QueryUnescape(page.Key + page.Folder)
			marker, _ := url.QueryUnescape(page.NextMarker)
			query.Set("marker", marker)
			query.Set("continuation-token", page.NextContinuationToken)
			names, more = append(names, name), page.IsTruncated && len(names) < 10
		}
		if want := []string{"d/a&b +.csv", "d/m/", "d/m0", "d/売上/"}; !slices.Equal(names, want) {
			t.Errorf("version %s lists %q, want %q", version, names, want)
		}
	}
}

func TestRanges(t *testing.T) {
	server, _ := start(t, s3test.Options{Bandwidth: 200}, "a")
	for header, want := range map[string]string{"": "0123456789", "bytes=2-4": "234", "bytes=7-": "789", "bytes=-2": "89", "bytes=8-99": "89"} {
		if got := ask(t, server, "GET", "/a", header).body; got != want {
			t.Errorf("range %q gives %q, want %q", header, got, want)
		}
	}
	if got := ask(t, server, "GET", "/a", "bytes=10-"); got.status != 416 || !strings.Contains(got.body, "<Code>InvalidRange</Code>") {
		t.Errorf("a range past the end gives %v", got)
	}
}

func TestOnlyOneETagStyleIsTheMD5(t *testing.T) {
	sum := fmt.Sprintf(`"%x"`, md5.Sum([]byte("0123456789")))
	for style, length := range map[s3test.ETagStyle]int{s3test.MD5: 34, s3test.Multipart: 36, s3test.Opaque: 34} {
		server, _ := start(t, s3test.Options{ETags: style}, "a")
		header := ask(t, server, "HEAD", "/a", "").header
		if etag := header.Get("Etag"); len(etag) != length || (etag == sum) != (style == s3test.MD5) {
			t.Errorf("style %d gives ETag %s", style, etag)
		}
		if got := header.Get("Last-Modified"); got != modified.Format(http.TimeFormat) {
			t.Errorf("Last-Modified is %s", got)
		}
	}
}

func TestRefresh(t *testing.T) {
	server, dir := start(t, s3test.Options{}, "changed", "removed")
	write(t, dir, "changed", "new")
	write(t, dir, "added", "new")
	must(t, os.Remove(filepath.Join(dir, "removed")))
	etag := fmt.Sprintf("%x", md5.Sum([]byte("new")))

	must(t, server.RefreshKeys("added", "removed"))
	if listing := ask(t, server, "GET", "", "").body; strings.Count(listing, etag) != 1 || strings.Contains(listing, "removed") {
		t.Errorf("after RefreshKeys: %s", listing)
	}
	must(t, server.Refresh())
	if listing := ask(t, server, "GET", "", "").body; strings.Count(listing, etag) != 2 {
		t.Errorf("after Refresh: %s", listing)
	}
}

func TestMiddlewareAndCounts(t *testing.T) {
	server, _ := start(t, s3test.Options{}, "open/a", "secret/a")
	server.SetMiddleware(func(w http.ResponseWriter, r *http.Request, key string, next http.Handler) {
		if strings.HasPrefix(key, "secret/") {
			s3test.WriteError(w, http.StatusForbidden, "AccessDenied")
			return
		}
		next.ServeHTTP(w, r)
	})
	for request, want := range map[string]int{"GET /open/a": 200, "GET /secret/a": 403, "GET ?prefix=secret/": 403, "HEAD /absent": 404, "DELETE /open/a": 403} {
		method, path, _ := strings.Cut(request, " ")
		if got := ask(t, server, method, path, "").status; got != want {
			t.Errorf("%s gives %d, want %d", request, got, want)
		}
	}
	server.SetMiddleware(nil)
	ask(t, server, "GET", "/secret/a", "")
	if got, want := server.Counts(), (s3test.Counts{List: 1, Head: 1, Get: 3, Other: 1, Bytes: 20}); got != want {
		t.Errorf("counts are %+v, want %+v", got, want)
	}
	server.ResetCounts()
	if got := server.Counts(); got != (s3test.Counts{}) {
		t.Errorf("after a reset, counts are %+v", got)
	}
}
