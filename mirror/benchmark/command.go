package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/datamirror/datamirror/remotes/s3test"
)

// A command is one run of a program.
type command struct {
	args   []string
	dir    string
	env    []string
	stdin  string
	stdout io.Writer     // nil to discard it
	limit  time.Duration // when to give up, which is no error; 0 for never
	output string        // a file or folder that it writes, removed before each timed run
}

// A cost is what a command took.
type cost struct {
	wall, cpu time.Duration
	capped    bool // it was stopped at its limit
	memory    memory
	served    s3test.Counts
}

// memory holds peaks in bytes. Resident includes mapped files, and anonymous does not.
type memory struct{ resident, anonymous int64 }

func (m memory) max(other memory) memory {
	return memory{max(m.resident, other.resident), max(m.anonymous, other.anonymous)}
}

func (c command) run(ctx context.Context) (cost, error) {
	limited, cancel := context.WithTimeout(ctx, cmp.Or(c.limit, 24*time.Hour))
	defer cancel()
	var stderr bytes.Buffer
	process := exec.CommandContext(limited, c.args[0], c.args[1:]...)
	process.Dir, process.Env = c.dir, append(os.Environ(), c.env...)
	process.Stdin, process.Stdout, process.Stderr = strings.NewReader(c.stdin), c.stdout, &stderr
	cancelChildrenToo(process)

	began := time.Now()
	if err := process.Start(); err != nil {
		return cost{}, err
	}
	peak := make(chan memory)
	go func() { peak <- watchMemory(limited, process.Process.Pid) }()
	err := process.Wait()
	spent := cost{wall: time.Since(began), capped: errors.Is(limited.Err(), context.DeadlineExceeded)}
	cancel()
	spent.memory, spent.cpu = <-peak, process.ProcessState.UserTime()+process.ProcessState.SystemTime()
	if err != nil && !spent.capped {
		return spent, fmt.Errorf("%.60s: %w: %.400s", strings.Join(c.args, " "), err, stderr.String())
	}
	return spent, nil
}

// text runs the command for its output.
func (c command) text(ctx context.Context) (string, error) {
	var out strings.Builder
	c.stdout = &out
	_, err := c.run(ctx)
	return strings.TrimSpace(out.String()), err
}

// watchMemory samples a process every 10 ms, on Linux, until ctx ends. The peak
// that wait reports will not do: it is never below the parent's.
func watchMemory(ctx context.Context, pid int) (peak memory) {
	for {
		select {
		case <-ctx.Done():
			return peak
		case <-time.After(10 * time.Millisecond):
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		field := func(name string) (kib int64) {
			_, rest, _ := strings.Cut(string(status), name)
			_, _ = fmt.Sscan(rest, &kib) // zero once the process has gone
			return kib << 10
		}
		peak = peak.max(memory{field("VmHWM:"), field("RssAnon:")})
	}
}

// measure times a command. Earlier writes reach the disk first, so that nobody
// pays for another's.
func (b *bench) measure(ctx context.Context, c command) (cost, error) {
	if err := errors.Join(os.RemoveAll(c.output), flushDisks()); err != nil {
		return cost{}, err
	}
	spent, err := c.run(ctx)
	if b.verbose {
		fmt.Fprintf(os.Stderr, "%8.3f s, %7.3f s CPU: %.150s\n", spent.wall.Seconds(), spent.cpu.Seconds(), strings.Join(c.args, " "))
	}
	return spent, err
}

// median repeats a measurement -runs times, or until it has taken two seconds.
func (b *bench) median(measure func() (cost, error)) (cost, error) {
	var costs []cost
	for total := time.Duration(0); len(costs) < b.runs && total < 2*time.Second; {
		spent, err := measure()
		if err != nil {
			return spent, err
		}
		costs, total = append(costs, spent), total+spent.wall
	}
	slices.SortFunc(costs, byWall)
	return costs[(len(costs)-1)/2], nil
}

// repeat is the median cost of a command that changes nothing.
func (b *bench) repeat(ctx context.Context, c command) (cost, error) {
	return b.median(func() (cost, error) { return b.measure(ctx, c) })
}

func byWall(a, b cost) int { return cmp.Compare(a.wall, b.wall) }

// mean averages times and requests, and keeps the highest peak of memory.
func mean(costs []cost) (m cost) {
	for _, c := range costs {
		m.wall += c.wall
		m.cpu += c.cpu
		m.memory = m.memory.max(c.memory)
		m.served.List += c.served.List
		m.served.Head += c.served.Head
		m.served.Get += c.served.Get
		m.served.Bytes += c.served.Bytes
	}
	n := int64(len(costs))
	m.wall, m.cpu = m.wall/time.Duration(n), m.cpu/time.Duration(n)
	for _, count := range []*int64{&m.served.List, &m.served.Head, &m.served.Get, &m.served.Bytes} {
		*count = (*count + n/2) / n
	}
	return m
}
