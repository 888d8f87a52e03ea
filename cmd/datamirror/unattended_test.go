//go:build unix

package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/mirrortest"
	"github.com/datamirror/datamirror/remotes/s3test"
)

var (
	kills     = flag.Int("kills", 20, "how many syncs to kill at random moments")
	smallDisk = flag.String("small-disk", "", "an empty file system of about 16 MB, to be filled")
)

// deliver changes a third of 30 tables, and now and then withdraws one.
func (s *site) deliver(random *rand.Rand) {
	s.NextDay()
	for range 10 {
		path := fmt.Sprintf("d/%d/%d.csv", random.IntN(3), random.IntN(10))
		if random.IntN(12) == 0 {
			s.Withdraw(path)
			continue
		}
		table, _ := os.ReadFile(filepath.Join(s.Dir, path))
		for first := true; first || len(table) < 20_000; first = false {
			table = fmt.Appendf(table, "%d,%x\n", len(table), random.Uint64())
		}
		s.Publish(path, string(table))
	}
}

func (s *site) tip() string { return gittest.Git(s.T, s.repository, "rev-parse", "main") }

// checkOldOrNew wants every earlier version intact, and main at before or one whole sync further.
func (s *site) checkOldOrNew(before string) (isNew bool) {
	s.T.Helper()
	gittest.Fsck(s.T, s.repository)
	if s.tip() == before {
		return false
	}
	differing := mirrortest.Differences(s.T, s.repository, mirrortest.Files(s.T, s.Dir))
	if parent := gittest.Git(s.T, s.repository, "rev-parse", "main~"); parent != before || len(differing) > 0 {
		s.T.Fatalf("main is neither the old commit nor the new; it differs at %q", differing)
	}
	return true
}

func TestKilledAtRandomMoments(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var s *site
	var took time.Duration
	killed, afterCommit := 0, 0
	for round := 0; killed < *kills; round++ {
		if round%60 == 0 { // a fresh mirror keeps the checks quick
			s = newSite(t, "")
			s.deliver(random)
			s.run("sync")
		}
		s.deliver(random)
		before, sync := s.tip(), s.command("sync")
		s.Must(sync.Start())
		// Most of a small sync is the program's start, so the moments lean towards its end.
		timer := time.AfterFunc(time.Duration(float64(took)*(0.5+random.Float64()*0.6)), func() { _ = sync.Process.Kill() })
		wasKilled := exitCode(sync.Wait()) == -1
		timer.Stop()
		if isNew := s.checkOldOrNew(before); wasKilled {
			if killed++; isNew {
				afterCommit++
			}
		}
		if _, stderr := s.exits(0, "sync"); strings.Contains(stderr, "local edit") {
			t.Fatal(stderr)
		}
		if s.CheckMirror(s.repository); round%10 == 0 {
			s.deliver(random)
			began := time.Now()
			s.run("sync")
			took = time.Since(began)
		}
	}
	t.Logf("%d kills, %d of them after the commit", killed, afterCommit)
}

func TestFullDisk(t *testing.T) {
	if *smallDisk == "" {
		t.Skip("needs -small-disk")
	}
	s, random := newSite(t, ""), rand.New(rand.NewPCG(2, 0))
	s.repository = filepath.Join(*smallDisk, "data")
	s.configure(s.Dir, fmt.Sprintf("repository = %q", s.repository))
	s.deliver(random)
	s.run("sync")
	ballast, outcomes := filepath.Join(*smallDisk, "ballast"), map[int]int{}
	for free := int64(0); free < 600<<10; free += 8 << 10 {
		s.deliver(random)
		_ = os.WriteFile(ballast, make([]byte, 32<<20), 0o666) // it stops when the disk is full
		info, err := os.Stat(ballast)
		s.Must(err)
		s.Must(os.Truncate(ballast, info.Size()-free))
		before := s.tip()
		exit := exitCode(s.command("sync").Run())
		outcomes[exit]++
		s.Must(os.Remove(ballast))
		if gittest.Fsck(t, s.repository); exit == 1 && s.tip() != before {
			t.Fatal("a sync that failed made a commit")
		}
		s.run("sync")
		s.CheckMirror(s.repository)
	}
	if t.Logf("syncs by exit code: %v", outcomes); outcomes[1]+outcomes[3] == 0 {
		t.Fatal("the disk never filled")
	}
}

func (s *site) serve() *s3test.Server {
	server, err := s3test.Start(s.Dir, s3test.Options{})
	s.Must(err)
	s.T.Cleanup(server.Close)
	return server
}

func TestWhileASyncRuns(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		s := newSite(t, "")
		s.Publish("d/a.csv", "id\n1\n")
		server := s.serve()
		s.configure(server.Remote(), "")
		s.run("sync")
		s.Publish("d/a.csv", "id\n2\n")
		s.Must(server.Refresh())
		downloading := make(chan bool, 10)
		server.SetMiddleware(func(w http.ResponseWriter, r *http.Request, key string, next http.Handler) {
			if key != "d/a.csv" {
				next.ServeHTTP(w, r)
				return
			}
			downloading <- true
			<-r.Context().Done()
		})
		before, sync := s.tip(), s.command("sync")
		s.Must(sync.Start())
		<-downloading
		if _, stderr := s.exits(4, "sync"); !strings.Contains(stderr, "another run holds the lock") {
			t.Fatal(stderr)
		}
		s.run("diff")
		gittest.Healthy(t, s.repository)
		s.Must(sync.Process.Signal(signal))
		if exit := exitCode(sync.Wait()); exit != 1 || s.tip() != before {
			t.Fatalf("%v: exit %d", signal, exit)
		}
		server.SetMiddleware(nil)
		s.run("sync")
		s.CheckMirror(s.repository)
	}
}

func TestSecretsReachNoOutput(t *testing.T) {
	const inConfig, inURL, inEnvironment = "secret-of-the-remote", "secret-of-the-backup", "secret-of-the-environment"
	t.Setenv("RCLONE_S3_SESSION_TOKEN", inEnvironment)
	s := newSite(t, "")
	s.Publish("d/a.csv", "1")
	s.Publish("d/b.csv", "2")
	server := s.serve()
	// Real services do repeat what they were sent.
	echo := func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain")
		s3test.WriteError(w, http.StatusForbidden, inConfig+inURL+inEnvironment)
	}
	backup := httptest.NewServer(http.HandlerFunc(echo))
	defer backup.Close()
	denied := "d/b.csv"
	server.SetMiddleware(func(w http.ResponseWriter, r *http.Request, key string, next http.Handler) {
		if strings.HasPrefix(key, denied) {
			s3test.WriteError(w, http.StatusForbidden, inConfig+"-"+r.Header.Get("X-Amz-Security-Token"))
		} else {
			next.ServeHTTP(w, r)
		}
	})
	remote := strings.Replace(server.Remote(), s3test.SecretKey, inConfig, 1)
	settings := fmt.Sprintf("[push]\nremote = %q\n[metrics]\ntextfile = 'metrics.prom'\n[hooks]\non_change = 'cat >>hooks.txt'\non_failure = 'cat >>hooks.txt'",
		strings.Replace(backup.URL, "://", "://user:"+inURL+"@", 1))
	var output []string
	record := func(exit int, args ...string) {
		stdout, stderr := s.exits(exit, args...)
		output = append(output, stdout, stderr)
	}
	s.configure(remote, settings)
	record(3, "sync")
	record(3, "sync", "--json")
	record(3, "status", "--json")
	denied = ""
	record(1, "sync", "--json")
	record(1, "init", remote, "other")
	for _, broken := range []string{strings.ReplaceAll(remote, "'", ""), strings.Replace(remote, ":s3", ":s4", 1), strings.TrimSuffix(remote, "':feed"),
		":s3,endpoint=http://127.0.0.1:1,secret_access_key=" + inConfig + ":feed", ":s3,endpoint=127.0.0.1:1,secret_access_key=" + inConfig + ":feed",
		":s3,secret_access_key=" + inConfig} {
		s.configure(broken, "")
		record(2, "sync", "--json")
	}
	s.Must(os.WriteFile(filepath.Join(s.dir, config.FileName), []byte("remote = "+inConfig), 0o600))
	record(2, "sync")
	s.Must(os.Remove(filepath.Join(s.dir, config.FileName)))
	output = append(output, gittest.Git(t, s.repository, "log", "--format=raw"), fmt.Sprint(mirrortest.Files(t, s.dir)))
	if all := strings.Join(output, "\n"); strings.Contains(all, "secret-of") || !strings.Contains(all, "HTTP 403 ***-***") {
		t.Fatal(all[max(strings.Index(all, "secret-of")-300, 0):][:600])
	}
}
