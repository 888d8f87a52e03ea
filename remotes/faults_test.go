package remotes_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/fsouza/fake-gcs-server/fakestorage"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/enginetest"
	"github.com/datamirror/datamirror/mirror/mirrortest"
	"github.com/datamirror/datamirror/remotes"
	"github.com/datamirror/datamirror/remotes/s3test"
)

// spoil lets the server answer, and has send pass on the body, or not.
func spoil(send func(w http.ResponseWriter, r *http.Request, body []byte)) s3test.Middleware {
	return func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		answer := httptest.NewRecorder()
		next.ServeHTTP(answer, r)
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		send(w, r, answer.Body.Bytes())
	}
}

func refuse(status int, code string) s3test.Middleware {
	return func(w http.ResponseWriter, _ *http.Request, _ string, _ http.Handler) {
		s3test.WriteError(w, status, code)
	}
}

var flips atomic.Int64

var faults = map[string]s3test.Middleware{
	"5xx":      refuse(http.StatusInternalServerError, "InternalError"),
	"throttle": refuse(http.StatusServiceUnavailable, "SlowDown"),
	"denied":   refuse(http.StatusForbidden, "AccessDenied"),
	"cut":      spoil(func(w http.ResponseWriter, _ *http.Request, body []byte) { _, _ = w.Write(body[:len(body)/2]) }),
	"flip": spoil(func(w http.ResponseWriter, _ *http.Request, body []byte) {
		if len(body) > 0 {
			body[flips.Add(1)%int64(len(body))] ^= 1
		}
		_, _ = w.Write(body)
	}),
	"stall": spoil(func(w http.ResponseWriter, r *http.Request, body []byte) {
		_, _ = w.Write(body[:len(body)/2])
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	}),
}

// inject applies a fault to the first few requests, other than HEAD, for a key.
func inject(server *s3test.Server, key string, times int64, fault s3test.Middleware) {
	var count atomic.Int64
	server.SetMiddleware(func(w http.ResponseWriter, r *http.Request, asked string, next http.Handler) {
		if asked == key && r.Method == http.MethodGet && count.Add(1) <= times {
			fault(w, r, asked, next)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func TestFaultyRemoteCommitsNoWrongByte(t *testing.T) {
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			s, server := onS3(t, s3test.Options{})
			if name == "stall" {
				s.Config.Timeout = config.Duration(400 * time.Millisecond)
			}
			s.Publish("d/bad.csv", "id\nthe first version\n")
			s.Publish("d/sub/c.csv", "id\n")
			s.Settle()

			s.Publish("d/bad.csv", "id\nthe second version\n")
			s.Publish("d/good.csv", "id\n")
			inject(server, "d/bad.csv", 100, fault)
			result := s.SyncInPart()
			if len(result.Pending) != 1 || result.Added != 1 || s.Git("show", "main:d/bad.csv") != "id\nthe first version" {
				t.Fatalf("%+v", *result)
			}
			if name != "flip" { // a listing has no checksum, and TLS guards it
				inject(server, "d/sub/", 100, fault)
				if result := s.SyncWith(mirror.ExitNeedsLook, mirror.Options{Full: true, AllowDeletes: true}); result.Deleted > 0 {
					t.Fatalf("%+v", *result)
				}
			}
			if server.SetMiddleware(nil); name != "denied" {
				s.Publish("d/bad.csv", "id\nthe third version\n")
				inject(server, "d/bad.csv", 2, fault)
			}
			s.Converge()
		})
	}
}

func TestRandomVendorOnAFlakyS3(t *testing.T) {
	for seed, etags := range []s3test.ETagStyle{s3test.MD5, s3test.Multipart} {
		s, server := onS3(t, s3test.Options{ETags: etags})
		var mu sync.Mutex
		random := rand.New(rand.NewPCG(uint64(seed), 1))
		s.PlayModel(uint64(100+seed), 50, func(share float64) {
			server.SetMiddleware(func(w http.ResponseWriter, r *http.Request, key string, next http.Handler) {
				mu.Lock()
				fails, fault := random.Float64() < share, []string{"denied", "cut"}[random.IntN(2)]
				mu.Unlock()
				if fails && (fault == "denied" || s3test.KindOf(r) == s3test.Get) {
					faults[fault](w, r, key, next)
				} else {
					next.ServeHTTP(w, r)
				}
			})
		})
	}
}

// swapOnce replaces a file by one of equal size as soon as its download has begun.
func swapOnce(s *enginetest.Site, server *s3test.Server, path string, when func(*http.Request) bool, then s3test.Middleware) {
	var once sync.Once
	server.SetMiddleware(func(w http.ResponseWriter, r *http.Request, key string, next http.Handler) {
		swapped := false
		if key == path && when(r) {
			once.Do(func() {
				content := mirrortest.Files(s.T, s.Dir)[path]
				if swapped = true; then != nil {
					then(w, r, key, next)
				}
				s.Pass(time.Second)
				// As on S3, the key is never absent in between.
				s.Put(path+".new", strings.ToUpper(content))
				s.Must(os.Rename(filepath.Join(s.Dir, path+".new"), filepath.Join(s.Dir, path)))
				_ = server.RefreshKeys(path)
			})
		}
		if !swapped || then == nil {
			next.ServeHTTP(w, r)
		}
	})
}

func TestObjectSwappedMidDownloadIsNeverMixed(t *testing.T) {
	s, server := onS3(t, s3test.Options{ETags: s3test.Multipart})
	s.Publish("d/a.csv", strings.Repeat("a row\n", 1_000_000))
	swapOnce(s, server, "d/a.csv", func(r *http.Request) bool { return r.Method == http.MethodGet }, faults["cut"])
	s.Converge()
}

func TestSlowLargeFileComesInRangesOfOneVersion(t *testing.T) {
	for _, swap := range []bool{false, true} {
		s, server := onS3(t, s3test.Options{ETags: s3test.Multipart, Bandwidth: 25 << 20})
		var table strings.Builder
		for i := 0; table.Len() < 24<<20; i++ {
			fmt.Fprintf(&table, "row number %d of a table that is too large for one slow connection\n", i)
		}
		s.Publish("d/a.csv", table.String())
		if swap {
			swapOnce(s, server, "d/a.csv", func(r *http.Request) bool { return r.Header.Get("Range") != "" }, nil)
		}
		if s.Converge(); server.Counts().Get < 3 {
			t.Fatalf("no ranges: %+v", server.Counts())
		}
	}
}

func TestLargeDownloadResumesOnlyTheSameVersion(t *testing.T) {
	table := strings.Repeat("a row of a large table\n", 400_000)
	for _, meanwhile := range []string{"nothing", "replaced", "damaged"} {
		s, server := onS3(t, s3test.Options{ETags: s3test.Multipart})
		s.Config.Transfers = 1
		s.Publish("d/a.csv", table)
		ctx, interrupt := context.WithCancel(t.Context())
		var progress mirror.Progress
		inject(server, "d/a.csv", 1, spoil(func(w http.ResponseWriter, _ *http.Request, body []byte) {
			_, _ = w.Write(body[:len(body)*9/10])
			for progress.BytesDone.Load() < int64(len(body)*8/10) {
				time.Sleep(time.Millisecond)
			}
			interrupt()
		}))
		if _, err := s.Try(ctx, mirror.Options{Progress: &progress}); err == nil {
			t.Fatal("the sync was not interrupted")
		}
		switch staged, _ := filepath.Glob(s.Path(".git/datamirror/staged/*/a.csv")); meanwhile {
		case "replaced":
			s.Pass(time.Second)
			s.Publish("d/a.csv", strings.ToUpper(table))
		case "damaged":
			for _, file := range staged {
				s.Must(os.WriteFile(file, []byte(table[:2<<20]+strings.Repeat("\x00", 5<<20)), 0o666))
			}
		}
		if again := s.Converge().BytesDownloaded; meanwhile == "nothing" && again > int64(len(table)/3) {
			t.Fatalf("%d of %d bytes came again", again, len(table))
		}
	}
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return packed.String()
}

func TestGzipEncodedObjectIsNoCorruption(t *testing.T) {
	table := strings.Repeat("a row\n", 1000)
	encoded := func(w http.ResponseWriter, r *http.Request, _ string, next http.Handler) {
		w.Header().Set("Content-Encoding", "gzip")
		next.ServeHTTP(w, r)
	}
	s, server := onS3(t, s3test.Options{})
	s.Publish("d/a.csv", gzipped(table))
	inject(server, "d/a.csv", 100, encoded)
	s.Converge()

	s.Config.Repository += "-decompressed"
	connect(s, strings.Replace(server.Remote(), ",", ",decompress=true,", 1), nil)
	if s.Sync(); s.Git("show", "main:d/a.csv")+"\n" != table {
		t.Fatal("the file was not decompressed on request")
	}

	s, gcs := onGCS(t)
	gcs.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "feed", Name: "v2/a.csv", ContentEncoding: "gzip"}, Content: []byte(gzipped(table))})
	if s.Sync(); s.Git("rev-parse", "main:a.csv") != mirrortest.BlobID(gzipped(table)) {
		t.Fatal("GCS's bytes were not kept")
	}
}

func TestRequestCounts(t *testing.T) {
	for _, etags := range []s3test.ETagStyle{s3test.MD5, s3test.Multipart} {
		s, server := onS3(t, s3test.Options{ETags: etags})
		expect := func(want s3test.Counts) {
			t.Helper()
			server.ResetCounts()
			s.Converge()
			got := server.Counts()
			if got.Bytes = 0; got != want {
				t.Fatalf("%+v, want %+v", got, want)
			}
		}
		for i := range 30 {
			s.Publish(fmt.Sprintf("d/%d.csv", i), "1")
		}
		expect(s3test.Counts{List: 5, Get: 31})
		s.Settle()
		expect(s3test.Counts{List: 3})
		s.Publish("d/1.csv", "2")
		expect(s3test.Counts{List: 3, Get: 2})
	}
}

func TestFileAndFolderOfOneNameAreRefusedNotFatal(t *testing.T) {
	s, gcs := onGCS(t)
	for _, name := range []string{"v2/a", "v2/a/b.csv", "v2/marker/"} {
		gcs.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "feed", Name: name}})
	}
	s.WantLeftovers(s.SyncInPart().Refused, "a name_conflict")
	if s.Sync(); s.Git("ls-files") != "a/b.csv" {
		t.Fatal(s.Git("ls-files"))
	}
}

func TestLocalFileOverwrittenDuringItsReadIsNoticed(t *testing.T) {
	v := mirrortest.NewVendor(t)
	v.Put("a.csv", "first")
	remote, err := remotes.Open(t.Context(), remotes.Settings{Remote: v.Dir})
	if err != nil {
		t.Fatal(err)
	}
	body, _, err := remote.Open(t.Context(), mirror.Object{Path: "a.csv"}, mirror.Part{})
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	v.Pass(time.Millisecond)
	v.Put("a.csv", "again")
	if _, err := new(bytes.Buffer).ReadFrom(body); err == nil {
		t.Fatal("the read succeeded")
	}
}

func TestLocalFolderThatCannotBeListedIsNotEmpty(t *testing.T) {
	v := mirrortest.NewVendor(t)
	v.Put("locked/a.csv", "1")
	locked := filepath.Join(v.Dir, "locked")
	remote, err := remotes.Open(t.Context(), remotes.Settings{Remote: v.Dir})
	if err = errors.Join(err, os.Symlink("loop", filepath.Join(v.Dir, "loop")), os.Chmod(locked, 0)); err != nil {
		t.Fatal(err)
	}
	defer os.Chmod(locked, 0o777) //nolint:errcheck // only so that the folder can be removed
	dirs := []string{"loop"}
	if os.Geteuid() != 0 {
		dirs = append(dirs, "locked")
	}
	for _, dir := range dirs {
		if err := remote.List(t.Context(), dir, false, func(mirror.Object) error { return nil }); err == nil || errors.Is(err, mirror.ErrAbsent) {
			t.Errorf("%s: %v", dir, err)
		}
	}
}
