// Command benchmark times datamirror against the best that rclone, s5cmd, git,
// qsv and DuckDB can do, on feeds generated from a seed and served on loopback.
// It checks that all results are equal, and prints Markdown tables.
//
//	go run ./mirror/benchmark [flags] [SCENARIO...]
//
// scenarios.go lists what is measured, and pipeline.go how the peers are run.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	bin, peers, dir, data, config   string
	seed                            uint64
	scale                           float64
	days, peerDays, transfers, runs int
	delay, limit                    time.Duration
	noPeers, keep, hold, verbose    bool
}

// A bench is what every scenario works with.
type bench struct {
	options
	work   string // the running scenario's folder
	failed bool
}

func main() {
	b := &bench{options: parseFlags()}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.main(ctx, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "benchmark:", err)
		os.Exit(1)
	}
}

func parseFlags() (o options) {
	flag.StringVar(&o.bin, "bin", "", "`folder` that holds datamirror and git-datamirror (default: build them)")
	flag.StringVar(&o.peers, "peers", "", "`folder` to search for the peers before PATH")
	flag.StringVar(&o.dir, "dir", "", "`folder` in which to make the work folder (default: the temporary one)")
	flag.StringVar(&o.data, "data", "../shared/data", "`folder` of real histories")
	flag.StringVar(&o.config, "config", "", "extra `line` for mirror.toml, such as 'transfers = 64'")
	flag.Uint64Var(&o.seed, "seed", 1, "seed of the feeds")
	flag.Float64Var(&o.scale, "scale", 1, "factor on the number of small files and the size of large ones")
	flag.IntVar(&o.days, "days", 0, "daily syncs after the first (default: each scenario's own)")
	flag.IntVar(&o.peerDays, "peer-days", 3, "days on which the peers are timed too")
	flag.IntVar(&o.transfers, "transfers", 128, "the peers' least parallel downloads from S3; keep it at least datamirror's")
	flag.IntVar(&o.runs, "runs", 5, "repeats of a quick command, of which the median counts")
	flag.DurationVar(&o.delay, "delay", 20*time.Millisecond, "the S3 server's delay a request")
	flag.DurationVar(&o.limit, "cap", time.Minute, "time cap on git gc, git log -S and the commands that read an aged mirror")
	flag.BoolVar(&o.noPeers, "no-peers", false, "time datamirror alone")
	flag.BoolVar(&o.keep, "keep", false, "keep the feeds and mirrors")
	flag.BoolVar(&o.hold, "hold", false, "after a scenario, publish one more day and serve it until interrupted, for profiling")
	flag.BoolVar(&o.verbose, "v", false, "print each timed command to stderr")
	flag.Usage = func() {
		fmt.Fprint(os.Stderr, "usage: go run ./mirror/benchmark [flags] [SCENARIO...]\n\n",
			"Name scenarios, groups or \"all\". The default is the group \"targets\".\n\n")
		for _, s := range scenarios {
			fmt.Fprintf(os.Stderr, "  %-8s %-15s %s\n", s.group, s.name, s.about)
		}
		fmt.Fprintln(os.Stderr)
		flag.PrintDefaults()
	}
	flag.Parse()
	return o
}

func (b *bench) main(ctx context.Context, names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if b.scale <= 0 || b.days < 0 || min(b.peerDays, b.transfers, b.runs) < 1 {
		return errors.New("-scale, -days, -peer-days, -transfers and -runs must be above zero")
	}
	root, err := os.MkdirTemp(b.dir, "datamirror-benchmark-")
	if err != nil {
		return err
	}
	if b.keep {
		fmt.Fprintln(os.Stderr, "keeping", absolute(root))
	} else {
		defer os.RemoveAll(root)
	}
	if err := b.prepare(ctx, absolute(root)); err != nil {
		return err
	}
	b.printSetup(ctx)
	for _, s := range chosen {
		if ctx.Err() == nil {
			b.play(ctx, s, filepath.Join(absolute(root), s.name))
		}
	}
	if b.failed {
		return errors.New("some steps failed")
	}
	return nil
}

func choose(names []string) (chosen []scenario, err error) {
	if len(names) == 0 {
		names = []string{"targets"}
	}
	for _, name := range names {
		matches := slices.DeleteFunc(slices.Clone(scenarios), func(s scenario) bool {
			return name != s.name && name != s.group && name != "all"
		})
		if len(matches) == 0 {
			return nil, fmt.Errorf("no scenario is named %q; -h lists them, and flags go first", name)
		}
		chosen = append(chosen, matches...)
	}
	return chosen, nil
}

func (b *bench) play(ctx context.Context, s scenario, work string) {
	began := time.Now()
	b.work = work
	printHeading(s)
	err := os.Mkdir(work, 0o755)
	if err == nil {
		err = s.run(ctx, b)
	}
	b.check(s.name, err)
	if !b.keep {
		os.RemoveAll(work)
	}
	fmt.Fprintf(os.Stderr, "(%s took %.0f s)\n", s.name, time.Since(began).Seconds())
}

// prepare builds the programs, puts them and the peers on PATH, and cuts them
// all off from the user's settings and credentials.
func (b *bench) prepare(ctx context.Context, root string) error {
	if b.bin == "" {
		b.bin = filepath.Join(root, "bin")
		build := command{
			args: []string{"go", "build", "-o", b.bin + "/", "github.com/datamirror/datamirror/cmd/..."},
			env:  []string{"CGO_ENABLED=0"},
		}
		if _, err := build.run(ctx); err != nil {
			return err
		}
	}
	var errs []error
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if family, _, _ := strings.Cut(name, "_"); slices.Contains([]string{"AWS", "RCLONE", "GIT", "XDG"}, family) || name == "DATAMIRROR_CONFIG" {
			errs = append(errs, os.Unsetenv(name))
		}
	}
	path := os.Getenv("PATH")
	for _, dir := range []string{b.peers, b.bin} {
		if dir != "" {
			path = absolute(dir) + string(os.PathListSeparator) + path
		}
	}
	for name, value := range map[string]string{"PATH": path, "HOME": root, "GIT_CONFIG_NOSYSTEM": "1", "AWS_EC2_METADATA_DISABLED": "true"} {
		errs = append(errs, os.Setenv(name, value))
	}
	return errors.Join(append(errs, b.findPrograms())...)
}

func (b *bench) findPrograms() error {
	if _, err := exec.LookPath(filepath.Join(absolute(b.bin), "datamirror")); err != nil || b.noPeers {
		return err
	}
	for _, peer := range []string{"rclone", "s5cmd", "git", "qsv", "duckdb"} {
		if _, err := exec.LookPath(peer); err != nil {
			return fmt.Errorf("%w\nhint: pass -no-peers, or -peers DIR/bin after: micromamba create -p DIR -c conda-forge rclone s5cmd git qsv duckdb-cli", err)
		}
	}
	return nil
}

func absolute(path string) string {
	if full, err := filepath.Abs(path); err == nil {
		return full
	}
	return path
}

// scaled applies -scale to a count.
func (b *bench) scaled(n int) int { return max(1, int(float64(n)*b.scale)) }

// path is the place of a file in the running scenario's folder.
func (b *bench) path(parts ...string) string {
	return filepath.Join(append([]string{b.work}, parts...)...)
}
