//go:build unix

package main

import (
	"bufio"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/datamirror/datamirror/mirror/mirrortest"
)

// TestWarehouseRecipes runs what docs/changes.md prints.
func TestWarehouseRecipes(t *testing.T) {
	t.Parallel()
	if !installed("duckdb") && !installed("initdb", "pg_ctl", "psql") {
		t.Skip("neither DuckDB nor PostgreSQL is installed")
	}
	s, days := replayWithTables(t, "sp500")
	want := recordsOf(t, mirrortest.Files(t, days[len(days)-1].snapshot)["constituents.csv"])
	t.Run("DuckDB", func(t *testing.T) {
		if !installed("duckdb") {
			t.Skip("no duckdb")
		}
		dir := withRecipes(t)
		s.run("changes", filepath.Join(dir, "feed"))
		query := exec.Command("duckdb", "-csv", "-nullvalue", "", "-c", ".read current.sql")
		query.Dir = dir
		if got := recordsOf(t, outputOf(t, query)); !slices.Equal(got, want) {
			t.Errorf("got %d records, which are not the vendor's %d", len(got), len(want))
		}
	})
	t.Run("PostgreSQL", func(t *testing.T) {
		if !installed("initdb", "pg_ctl", "psql") {
			t.Skip("no PostgreSQL")
		}
		db := database{t, withRecipes(t), startPostgres(t)}
		files := strings.Fields(s.run("changes", filepath.Join(db.dir, "feed"), "--format", "csv"))
		first := readText(t, files[0])
		db.killLoadMidway(files[:5], files[5:])
		// This is what a loader leaves that is killed between its commit and its rm.
		if err := os.WriteFile(files[0], []byte(first), 0o600); err != nil {
			t.Fatal(err)
		}
		outputOf(t, db.load())
		if got := recordsOf(t, db.query("COPY constituents TO STDOUT CSV HEADER")); !slices.Equal(got, want) {
			t.Errorf("got %d records, which are not the vendor's %d", len(got), len(want))
		}
	})
}

func installed(programs ...string) bool {
	return !slices.ContainsFunc(programs, func(name string) bool { _, err := exec.LookPath(name); return err != nil })
}

func outputOf(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, stdout, stderr.String())
	}
	return string(stdout)
}

// withRecipes returns a folder with each code block that names a file in its first line.
func withRecipes(t *testing.T) string {
	dir := t.TempDir()
	for _, block := range regexp.MustCompile("(?s)```\\w+\n((?:--|#) (\\w+\\.\\w+)\n.*?)```").FindAllStringSubmatch(readText(t, "../../docs/changes.md"), -1) {
		if err := os.WriteFile(filepath.Join(dir, block[2]), []byte(block[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// startPostgres returns the environment that reaches a new server on loopback.
func startPostgres(t *testing.T) []string {
	dir, err := os.MkdirTemp("", "postgres-") // the server's user cannot enter t.TempDir
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	owner := new(syscall.SysProcAttr)
	if os.Getuid() == 0 { // PostgreSQL refuses to run as root
		nobody, err := user.Lookup("nobody")
		if err != nil {
			t.Skip(err)
		}
		id, _ := strconv.Atoi(nobody.Uid)
		owner.Credential = &syscall.Credential{Uid: uint32(id), Gid: uint32(id)}
		if err := os.Chown(dir, id, id); err != nil {
			t.Fatal(err)
		}
	}
	run := func(name string, args ...string) {
		command := exec.Command(name, append(args, "-D", "data")...)
		command.Dir, command.SysProcAttr = dir, owner
		outputOf(t, command)
	}
	run("initdb", "-U", "loader", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	_ = listener.Close()
	run("pg_ctl", "start", "-w", "-l", "log", "-o", "-F -h 127.0.0.1 -k '' -p "+port)
	t.Cleanup(func() { run("pg_ctl", "stop", "-m", "immediate") })
	return []string{"PATH=" + os.Getenv("PATH"), "PGHOST=127.0.0.1", "PGPORT=" + port, "PGUSER=loader", "PGDATABASE=postgres"}
}

type database struct {
	t   *testing.T
	dir string
	env []string
}

func (db database) command(name string, args ...string) *exec.Cmd {
	command := exec.Command(name, args...)
	command.Dir, command.Env = db.dir, db.env
	return command
}

func (db database) load() *exec.Cmd {
	return db.command("sh", "load.sh", "feed/sp500", "constituents", `"Symbol"`)
}

func (db database) query(sql string) string {
	return outputOf(db.t, db.command("psql", "-qXAt", "-c", sql))
}

// killLoadMidway loads the early files, and kills the loader when it has applied the next one's rows but not committed.
func (db database) killLoadMidway(early, late []string) {
	for _, file := range late {
		noError(db.t, os.Rename(file, file+".later"))
	}
	outputOf(db.t, db.load())
	for _, file := range late {
		noError(db.t, os.Rename(file+".later", file))
	}
	db.query(`CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE WARNING ''stalled''; PERFORM pg_sleep(600); END';
		CREATE TRIGGER stall AFTER UPDATE ON loaded EXECUTE FUNCTION stall()`)
	loader := db.load()
	loader.Env, loader.SysProcAttr = append(loader.Env, "PGOPTIONS=-c client_connection_check_interval=20"), &syscall.SysProcAttr{Setpgid: true}
	stderr, err := loader.StderrPipe()
	noError(db.t, err)
	noError(db.t, loader.Start())
	line, _ := bufio.NewReader(stderr).ReadString('\n')
	noError(db.t, syscall.Kill(-loader.Process.Pid, syscall.SIGKILL))
	if err := loader.Wait(); err == nil || !strings.Contains(line, "stalled") {
		db.t.Fatalf("the loader was not interrupted: %v %s", err, line)
	}
	want := strings.TrimSuffix(filepath.Base(early[len(early)-1]), ".csv")
	if got := db.query("DROP TRIGGER stall ON loaded; SELECT seq FROM loaded"); strings.TrimSpace(got) != want {
		db.t.Fatalf("loaded up to %s, want %s", got, want)
	}
}
