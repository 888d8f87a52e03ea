package main

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

// A row is one line of a Markdown table. Ratio is the peer's figure over ours,
// so higher is better, unless the target says "at most".
type row struct {
	work, ours, peer, theirs, ratio, target string
	cpu, memory, requests, notes            string
}

// A rival is the best peer at some work. The zero value means that none ran.
type rival struct {
	name string
	cost
	notes string
}

func (r row) print() {
	cells := []string{r.work, r.ours, r.peer, r.theirs, r.ratio, r.target, r.cpu, r.memory, r.requests, r.notes}
	for i, cell := range cells {
		cells[i] = strings.ReplaceAll(strings.Join(strings.Fields(cell), " "), "|", `\|`)
	}
	fmt.Println("|", strings.Join(cells, " | "), "|")
}

func printHeading(s scenario) {
	fmt.Printf("\n### %s: %s\n\n", s.name, s.about)
	row{"Work", "datamirror", "Compared with", "Its figure", "Ratio", "Target", "CPU", "Peak RSS", "Requests", "Notes"}.print()
	fmt.Println("|---|--:|---|--:|--:|---|--:|--:|---|---|")
}

func (b *bench) printSetup(ctx context.Context) {
	cpus, _ := os.ReadFile("/proc/cpuinfo")
	model := strings.TrimPrefix(regexp.MustCompile(`model name\t: .*`).FindString(string(cpus)), "model name\t: ")
	fmt.Printf("%d cores, %s %s/%s. Seed %d, scale %g, %v a request.\n", runtime.NumCPU(), model, runtime.GOOS, runtime.GOARCH, b.seed, b.scale, b.delay)
	if b.noPeers {
		return
	}
	fmt.Print("Peers:")
	for _, peer := range []string{"rclone version", "s5cmd version", "git version", "qsv --version", "duckdb --version"} {
		args := strings.Fields(peer)
		version, _ := command{args: args}.text(ctx)
		number := regexp.MustCompile(`\d+\.\d+\.\d+`).FindString(version)
		fmt.Print(" ", args[0], " ", strings.Replace(number, "0.0.0", "(unversioned build)", 1))
	}
	fmt.Println(".")
}

// check prints a failed row for an error, and reports whether there was none.
func (b *bench) check(work string, err error) bool {
	if err != nil {
		b.failed = true
		row{work: work, ours: "**failed**", notes: err.Error()}.print()
	}
	return err == nil
}

func timed(work string, c cost) row {
	r := row{work: work, ours: c.String(), cpu: duration(c.cpu)}
	if c.memory.resident > 0 {
		r.memory = size(c.memory.resident)
	}
	if c.memory.resident > 100e6+c.memory.anonymous {
		r.memory += fmt.Sprintf(" (%s without mapped files)", size(c.memory.anonymous))
	}
	if s := c.served; s.Requests() > 0 {
		r.requests = fmt.Sprintf("%d list, %d head, %d get; %s", s.List, s.Head, s.Get, size(s.Bytes))
	}
	return r
}

// race is the row for work that should be target times faster than the rival's; 0 sets no target.
func race(work string, ours cost, peer rival, target float64) row {
	r := timed(work, ours)
	if peer.name == "" {
		return r
	}
	r.peer, r.theirs, r.notes = peer.name, peer.String(), peer.notes
	if ours.capped {
		return r
	}
	r = r.atLeast(float64(peer.wall)/float64(ours.wall), target)
	if peer.capped {
		r.ratio = "more than " + r.ratio
		r.target = strings.Replace(r.target, missed, "undecided, raise -cap", 1)
	}
	return r
}

const missed = "**missed**"

func verdict(target string, met bool) string {
	if met {
		return target + ": met"
	}
	return target + ": " + missed
}

func (r row) atLeast(ratio, target float64) row {
	r.ratio = fmt.Sprintf("%.2fx", ratio)
	if target > 0 {
		r.target = verdict(fmt.Sprintf("%gx", target), ratio >= target)
	}
	return r
}

func (r row) atMost(ratio, target float64) row {
	r.ratio, r.target = fmt.Sprintf("%.2fx", ratio), verdict(fmt.Sprintf("at most %gx", target), ratio <= target)
	return r
}

// within sets a target for the peak of memory, unless limit is 0.
func (r row) within(c cost, limit int64) row {
	if limit > 0 && c.memory.resident > 0 {
		r.target = verdict(size(limit), c.memory.resident <= limit)
	}
	return r
}

func (c cost) String() string {
	if c.capped {
		return "more than " + duration(c.wall)
	}
	return duration(c.wall)
}

func duration(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func size(bytes int64) string { return humanize.SIWithDigits(float64(bytes), 1, "B") }
