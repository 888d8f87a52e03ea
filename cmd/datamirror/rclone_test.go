package main

import (
	"bufio"
	"fmt"
	"io"
	"maps"
	"net/http"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror/mirrortest"
)

// servePast starts one of rclone's servers on every day of the mirror, and returns its URL.
func (s *site) servePast(protocol string) string {
	command := s.command("rclone", "serve", protocol, ":datamirror,at=all:", "--addr", "127.0.0.1:0", "--dir-cache-time", "0")
	log, err := command.StderrPipe()
	s.Must(err)
	s.Must(command.Start())
	s.T.Cleanup(func() { _, _ = command.Process.Kill(), command.Wait() })
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if url := regexp.MustCompile(`http://127.0.0.1:\d+/`).FindString(lines.Text()); url != "" {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return url
		}
	}
	s.T.Fatal("the server did not start")
	return ""
}

func TestServersGiveRangesInParallelAndNewDays(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	var rows strings.Builder
	for i := range 100_000 {
		fmt.Fprintln(&rows, i, "売上")
	}
	s.Publish("ds/a.csv", rows.String())
	s.run("sync")
	urls := []string{s.servePast("http"), s.servePast("s3")}
	s.NextDay()
	want := strings.Replace(rows.String(), "\n500 ", "\nchanged ", 1)
	s.Publish("ds/a.csv", want)
	s.run("sync")
	var readers sync.WaitGroup
	for i := range 16 {
		readers.Go(func() {
			from, to := i*len(want)/16, (i+1)*len(want)/16
			request, _ := http.NewRequest(http.MethodGet, urls[i%2]+"2026-05-02/ds/a.csv", nil)
			request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", from, to-1))
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				t.Error(err)
				return
			}
			defer response.Body.Close()
			if got, err := io.ReadAll(response.Body); err != nil || string(got) != want[from:to] {
				t.Errorf("%s, bytes %d to %d: %s, %d bytes, %v", request.URL, from, to, response.Status, len(got), err)
			}
		})
	}
	readers.Wait()
}

func TestRealHistoryThroughTheBackendBeforeAndAfterAPurge(t *testing.T) {
	t.Parallel()
	const history = "jp-mhlw-covid"
	s, snapshots := newSite(t, ""), map[string]string{}
	s.Replay(history, func(snapshot string) {
		s.run("sync")
		snapshots[s.Now.Format(time.DateOnly)] = snapshot
	})
	compare := func(isPurged func(name, _ string) bool) {
		out := t.TempDir()
		s.run("rclone", "copy", ":datamirror,at=all:", out, "--exclude", "*_history/**")
		for day, snapshot := range snapshots {
			want := mirrortest.Files(t, snapshot)
			if maps.DeleteFunc(want, isPurged); !maps.Equal(mirrortest.Files(t, filepath.Join(out, day, history)), want) {
				t.Errorf("%s is not %s", day, snapshot)
			}
		}
	}
	compare(func(string, string) bool { return false })
	anchor, current := gittest.Git(t, s.repository, "rev-parse", "main"), mirrortest.Files(t, filepath.Join(s.Dir, history))
	if plan := s.run("purge", "--withdrawn", "--yes"); !strings.Contains(plan, "to erase") {
		t.Fatalf("this history withdraws files, but: %s", plan)
	}
	compare(func(name, _ string) bool { _, stays := current[name]; return !stays })
	s.wantFindings("", "--deep", "--anchor", anchor)
	s.CheckMirror(s.repository)
	gittest.IndexPacks(t, s.repository)
}
