package enginetest

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/feed"
	"github.com/datamirror/datamirror/mirror/mirrortest"
)

// model is a random vendor who keeps to the rules, but only just.
type model struct {
	*Site
	random *rand.Rand
	// delayed is the half of each change, data or log line, that has yet to happen.
	delayed []delayedStep
	// served holds "path blob" for each version that the vendor ever had.
	served map[string]bool
	// spent are the logs that a sync has read and closed, which the vendor may expire.
	spent []string
}

type delayedStep struct {
	at   time.Time
	path string
	do   func()
}

// PlayModel has a random vendor change files while syncs run at random times, with
// periodic full passes off. setFailures says what share of requests must fail from now on.
// No sync may commit what was never served, and once the vendor is quiet the mirror must equal the remote.
func (s *Site) PlayModel(seed uint64, steps int, setFailures func(share float64)) {
	m := &model{Site: s, random: rand.New(rand.NewPCG(seed, 0)), served: map[string]bool{}}
	s.Config.FullEvery = 0
	for _, dataset := range []string{"a", "b"} {
		s.Publish(dataset+"/stays.csv", "id\n1\n")
	}
	m.noteServed()
	s.Sync()
	for range steps {
		m.pass([]time.Duration{0, time.Second, time.Hour, 7 * time.Hour, 30 * time.Hour}[m.random.IntN(5)])
		switch roll := m.random.IntN(20); {
		case roll < 11:
			m.change()
		case roll < 12:
			m.expireLog()
		case roll < 13:
			s.LoseCache()
		default:
			setFailures([]float64{0, 0, 0.2, 0.7}[m.random.IntN(4)])
			m.sync()
		}
	}
	setFailures(0)
	m.pass(25 * time.Hour)
	m.sync()
	m.pass(49 * time.Hour)
	s.Converge()
	if again := s.Sync(); again.Commit != nil {
		s.T.Fatal("a sync of a quiet vendor made a commit")
	}
}

func (m *model) pass(d time.Duration) {
	until := m.Now.Add(d)
	slices.SortStableFunc(m.delayed, func(a, b delayedStep) int { return a.at.Compare(b.at) })
	for len(m.delayed) > 0 && !m.delayed[0].at.After(until) {
		m.Now = m.delayed[0].at
		m.delayed[0].do()
		m.delayed = m.delayed[1:]
	}
	m.Now = until
}

func (m *model) change() {
	path := fmt.Sprintf("%c/%s%d.csv", "ab"[m.random.IntN(2)], []string{"", "", "sub/"}[m.random.IntN(3)], m.random.IntN(3))
	if slices.ContainsFunc(m.delayed, func(step delayedStep) bool { return step.path == path }) {
		return
	}
	// Most versions have the same size, and some repeat an earlier one.
	content := "id,value\n" + strings.Repeat("7,unchanged row\n", 20) + fmt.Sprintf("8,%d\n", m.random.IntN(12))
	folder, data := feed.UpdateHistory, func() { m.Put(path, content) }
	if m.random.IntN(4) == 0 {
		folder, data = feed.DeleteHistory, func() { m.Remove(path) }
	}
	line := func() { m.logLine(folder, path) }
	first, second := data, line
	if m.random.IntN(2) == 0 {
		first, second = line, data
	}
	first()
	lag := []time.Duration{0, 0, time.Hour, 24 * time.Hour}[m.random.IntN(4)]
	m.delayed = append(m.delayed, delayedStep{m.Now.Add(lag), path, second})
	m.pass(0)
}

// logLine writes to today's log, or appends to any older one.
func (m *model) logLine(folder, path string) {
	log := m.LogPath(path[:1], folder)
	older := slices.DeleteFunc(m.logs(), func(old string) bool { return feed.Parent(old) != feed.Parent(log) })
	if len(older) > 0 && m.random.IntN(3) == 0 {
		log = older[m.random.IntN(len(older))]
	}
	m.Append(log, path+"\n")
	m.spent = slices.DeleteFunc(m.spent, func(spent string) bool { return spent == log })
}

func (m *model) logs() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(mirrortest.Files(m.T, m.Dir))), func(path string) bool { return !feed.IsLog(path) })
}

func (m *model) expireLog() {
	if len(m.spent) > 0 {
		i := m.random.IntN(len(m.spent))
		m.Remove(m.spent[i])
		m.spent = slices.Delete(m.spent, i, i+1)
	}
}

func (m *model) noteServed() {
	for path, content := range mirrortest.Files(m.T, m.Dir) {
		m.served[path+" "+mirrortest.BlobID(content)] = true
	}
}

func (m *model) sync() {
	m.noteServed()
	before := gittest.Tree(m.T, m.Config.Repository, "main")
	result, err := m.Try(m.T.Context(), mirror.Options{})
	if len(result.Problems)+len(result.Refused) > 0 {
		m.T.Fatalf("%+v", *result)
	}
	after, present := gittest.Tree(m.T, m.Config.Repository, "main"), mirrortest.Files(m.T, m.Dir)
	for path, id := range after {
		if !m.served[path+" "+id] {
			m.T.Fatalf("%s was committed with content that it never had", path)
		}
	}
	for path := range before {
		if _, there := present[path]; there && after[path] == "" {
			m.T.Fatalf("%s was removed while the remote has it", path)
		}
	}
	// A log may expire once it was read, and the data that it announces has landed.
	if err == nil && len(result.Pending) == 0 && len(m.delayed) == 0 {
		m.spent = m.logs()
	}
}
