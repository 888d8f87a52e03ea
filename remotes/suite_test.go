package remotes_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/fsouza/fake-gcs-server/fakestorage"
	"github.com/rclone/rclone/fs"
	"github.com/rclone/rclone/fs/operations"
	"github.com/rclone/rclone/lib/encoder"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/enginetest"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/mirrortest"
	"github.com/datamirror/datamirror/mirror/monitor"
	"github.com/datamirror/datamirror/remotes"
	"github.com/datamirror/datamirror/remotes/s3test"
)

func TestMain(m *testing.M) {
	cleanUp := mirrortest.Isolate()
	fs.SetLogger(slog.DiscardHandler)
	mirror.FirstRetryPause = time.Millisecond
	code := m.Run()
	cleanUp()
	os.Exit(code)
}

// connect has the site sync from remote. upload, if set, first brings the remote in line with the vendor's folder.
func connect(s *enginetest.Site, remote string, upload func()) {
	s.Connect = func(ctx context.Context) (monitor.Source, error) {
		if upload != nil {
			upload()
		}
		return remotes.Open(ctx, remotes.Settings{Remote: remote, Timeout: time.Duration(s.Config.Timeout), Transfers: s.Config.Transfers})
	}
}

// uploader returns a function that passes the vendor's changes on to put and remove.
func uploader(s *enginetest.Site, put func(path, content string), remove func(path string)) func() {
	var before map[string]string
	return func() {
		files := mirrortest.Files(s.T, s.Dir)
		for path := range before {
			if _, kept := files[path]; !kept {
				remove(path)
			}
		}
		for path, content := range files {
			if old, had := before[path]; !had || old != content {
				put(path, content)
			}
		}
		before = files
	}
}

func onS3(t *testing.T, options s3test.Options) (*enginetest.Site, *s3test.Server) {
	s := enginetest.NewSite(t)
	server, err := s3test.Start(s.Dir, options)
	s.Must(err)
	t.Cleanup(server.Close)
	connect(s, server.Remote(), func() { s.Must(server.Refresh()) })
	return s, server
}

func onGCS(t *testing.T) (*enginetest.Site, *fakestorage.Server) {
	s := enginetest.NewSite(t)
	// The fake puts its own address into download links, so that must be known first.
	listener := httptest.NewUnstartedServer(nil)
	url := "http://" + listener.Listener.Addr().String()
	server, err := fakestorage.NewServerWithOptions(fakestorage.Options{NoListener: true, ExternalURL: url})
	s.Must(err)
	listener.Config.Handler = server.HTTPHandler()
	listener.Start()
	t.Cleanup(listener.Close)
	server.CreateBucketWithOpts(fakestorage.CreateBucketOpts{Name: "feed"})
	put := func(path, content string) {
		server.CreateObject(fakestorage.Object{ObjectAttrs: fakestorage.ObjectAttrs{BucketName: "feed", Name: "v2/" + path}, Content: []byte(content)})
	}
	remove := func(path string) { s.Must(server.Backend().DeleteObject("feed", "v2/"+path)) }
	connect(s, fmt.Sprintf(":gcs,anonymous=true,endpoint='%s/storage/v1/':feed/v2", url), uploader(s, put, remove))
	return s, server
}

// onServer uses a server that .ci/servers started, in a folder of its own.
func onServer(t *testing.T, variable string) *enginetest.Site {
	remote := os.Getenv(variable)
	if remote == "" {
		t.Skipf("%s is not set; .ci/servers sets it", variable)
	}
	s := enginetest.NewSite(t)
	remote += "/" + strings.ToLower(rand.Text())
	storage, err := fs.NewFs(t.Context(), strings.Replace(remote, ",", ",encoding=Raw,", 1))
	s.Must(err)
	put := func(path, content string) {
		_, err := operations.RcatSize(t.Context(), storage, encoder.EncodeRaw.ToStandardPath(path), io.NopCloser(strings.NewReader(content)), int64(len(content)), time.Now(), nil)
		s.Must(err)
	}
	remove := func(path string) {
		object, err := storage.NewObject(t.Context(), encoder.EncodeRaw.ToStandardPath(path))
		s.Must(err)
		s.Must(object.Remove(t.Context()))
	}
	connect(s, remote, uploader(s, put, remove))
	return s
}

func TestEveryBackend(t *testing.T) {
	for name, open := range map[string]func(*testing.T) *enginetest.Site{
		"local": func(t *testing.T) *enginetest.Site { s := enginetest.NewSite(t); connect(s, s.Dir, nil); return s },
		"s3":    func(t *testing.T) *enginetest.Site { s, _ := onS3(t, s3test.Options{}); return s },
		"multipart": func(t *testing.T) *enginetest.Site {
			s, _ := onS3(t, s3test.Options{ETags: s3test.Multipart})
			return s
		},
		"encrypted": func(t *testing.T) *enginetest.Site { s, _ := onS3(t, s3test.Options{ETags: s3test.Opaque}); return s },
		"gcs":       func(t *testing.T) *enginetest.Site { s, _ := onGCS(t); return s },
		"seaweedfs": func(t *testing.T) *enginetest.Site { return onServer(t, "DATAMIRROR_TEST_S3") },
		"openssh":   func(t *testing.T) *enginetest.Site { return onServer(t, "DATAMIRROR_TEST_SFTP") },
		"azurite":   func(t *testing.T) *enginetest.Site { return onServer(t, "DATAMIRROR_TEST_AZURE") },
	} {
		t.Run(name, func(t *testing.T) { playFeed(open(t)) })
	}
}

var awkwardNames = []string{"売上／地域：東.csv", "全角＼（）？＊　.csv", "末尾．", "a b+c%20&=#.csv", "が.csv", "か\u3099.csv", "下位／１/深い/x.csv"}

func playFeed(s *enginetest.Site) {
	s.Now = time.Now() // these servers have their own clocks
	for _, name := range awkwardNames {
		s.Publish("売上/"+name, "id\n1\n")
	}
	s.Publish("売上/empty.csv", "")
	s.Publish("売上/large.csv", strings.Repeat("a row of a table that takes several chunks\n", 20000))
	s.Put("docs/readme.txt", "outside any dataset")
	s.Converge()

	// Ranges are what a slow download is split into.
	source, err := s.Connect(s.T.Context())
	s.Must(err)
	defer source.Close()
	body, stamp, err := source.Open(s.T.Context(), mirror.Object{Path: "売上/large.csv"}, mirror.Part{Start: 45, Length: 3})
	s.Must(err)
	defer body.Close()
	if part, err := io.ReadAll(body); string(part) != "row" || stamp.Size != 43*20000 {
		s.T.Fatalf("a range gave %.20q of %d bytes: %v", part, stamp.Size, err)
	}

	// Named by a log, so asked for by name; equal in size, and perhaps in time.
	s.NextDay()
	for _, name := range awkwardNames {
		s.Publish("売上/"+name, "id\n2\n")
	}
	s.Withdraw("売上/empty.csv")
	s.Log(feed.UpdateHistory, "売上/late.csv")
	s.WantLeftovers(s.SyncInPart().Pending, "売上/late.csv absent")

	s.Put("売上/late.csv", "id\n3\n")
	s.Withdraw("売上/" + awkwardNames[0])
	s.Converge()

	s.Pass(96 * time.Hour)
	s.Sync()
	if result := s.SyncWith(mirror.ExitDone, mirror.Options{Full: true}); result.Commit != nil || result.BytesDownloaded > 0 {
		s.T.Fatalf("a quiet remote gave %+v", *result)
	}
	s.LoseCache()
	if result := s.Converge(); result.Commit != nil {
		s.T.Fatal("losing the cache made a commit")
	}
}
