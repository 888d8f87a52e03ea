// Package demo plays the example from the vendor's own description on a local folder.
package demo

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/datamirror/datamirror/mirror/feed"
)

// FeedDir is the folder, beside the config, that stands for the vendor's bucket.
const FeedDir = "vendor"

// Config is the demo's mirror.toml.
const Config = `# The folder "vendor" stands for the vendor's bucket.
remote = "` + FeedDir + `"
timezone = "Asia/Tokyo"

[[table]]
match = "sample_data/*.csv"
key = ["date"]
`

const dataset = "sample_data"

var tokyo = time.FixedZone("JST", 9*60*60)

// Step is one delivery of the vendor. All files in it are made up.
type Step struct {
	At    time.Time
	Story string
	// Unseen is set if no sync runs before the next step.
	Unseen bool

	// updates maps a code to its file's rows; withdraws is a code.
	updates   map[int][]string
	withdraws int
}

// Steps are the deliveries in order.
func Steps() []Step {
	at := func(day, hour int) time.Time { return time.Date(2026, time.May, day, hour, 0, 0, 0, tokyo) }
	one := []string{"2026-05-26,東京,1520,8400", "2026-05-27,東京,1534,9100", "2026-05-28,東京,1541,7600", "2026-05-29,東京,1538,8800"}
	two := []string{"2026-05-26,大阪,872,3100", "2026-05-27,大阪,869,2900", "2026-05-28,大阪,881,4200", "2026-05-29,大阪,884,3600"}
	return []Step{
		{At: at(27, 12), Story: "the vendor publishes four files", updates: map[int][]string{
			1: one[:2], 2: two[:2],
			3: {"2026-05-26,札幌,410,1200", "2026-05-27,札幌,4120,1350"},
			4: {"2026-05-26,福岡,2210,640", "2026-05-27,福岡,2225,0"},
		}},
		{At: at(28, 12), Story: "the regular update overwrites two of them", updates: map[int][]string{1: one[:3], 2: two[:3]}},
		{At: at(28, 17), Story: "an out-of-schedule fix is appended to the log that we have read", Unseen: true, updates: map[int][]string{
			3: {"2026-05-26,札幌,410,1200", "2026-05-27,札幌,412,1350"},
			4: {"2026-05-26,福岡,2210,640", "2026-05-27,福岡,2225,710"},
		}},
		{At: at(29, 12), Story: "the day's log names two files, but four have changed", updates: map[int][]string{1: one, 2: two}},
		{At: at(30, 12), Story: "the vendor withdraws a file", withdraws: 4},
	}
}

// File is the path of a code's file in the feed.
func File(code int) string { return fmt.Sprintf("%s/%[1]s_SAMPLE%03d_2026.csv", dataset, code) }

// Publish makes the delivery in the feed below dir.
func (s Step) Publish(dir string) error {
	var errs []error
	write := func(path, text string) {
		path = filepath.Join(dir, FeedDir, path)
		errs = append(errs, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666), os.Chtimes(path, s.At, s.At))
	}
	log := func(folder string, code int) {
		path := filepath.Join(dataset, folder, s.At.Format("20060102.txt"))
		earlier, _ := os.ReadFile(filepath.Join(dir, FeedDir, path)) // the day's first line has none
		write(path, string(earlier)+File(code)+"\n")
	}
	for code := range 5 {
		if rows := s.updates[code]; rows != nil {
			write(File(code), "date,market,close,volume\n"+strings.Join(rows, "\n")+"\n")
			log(feed.UpdateHistory, code)
		}
	}
	if s.withdraws > 0 {
		errs = append(errs, os.Remove(filepath.Join(dir, FeedDir, File(s.withdraws))))
		log(feed.DeleteHistory, s.withdraws)
	}
	return errors.Join(errs...)
}
