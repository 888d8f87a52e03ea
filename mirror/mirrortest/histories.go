package mirrortest

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
)

// Histories are the real CSV histories in the shared data folder.
var Histories = []string{"currency-codes", "jp-mhlw-covid", "jp-post-jigyosyo", "sp500"}

// SharedData returns ../shared/data beside the checkout, and skips the test if it is absent.
func SharedData(t testing.TB) string {
	_, here, _, _ := runtime.Caller(0)
	dir := filepath.Join(filepath.Dir(here), "..", "..", "..", "shared", "data")
	if _, err := os.Stat(dir); err != nil {
		t.Skip("no ../shared/data beside the checkout")
	}
	return dir
}

// Replay publishes one snapshot of a history each day, as a dataset of the same name,
// and calls delivered with the snapshot's folder before the day ends.
func (v *Vendor) Replay(history string, delivered func(snapshot string)) {
	snapshots, err := filepath.Glob(filepath.Join(SharedData(v.T), history, "[0-9][0-9][0-9]"))
	v.Must(err)
	var before map[string]string
	for _, snapshot := range snapshots {
		files := Files(v.T, snapshot)
		for _, name := range slices.Sorted(maps.Keys(before)) {
			if _, kept := files[name]; !kept {
				v.Withdraw(history + "/" + name)
			}
		}
		for _, name := range slices.Sorted(maps.Keys(files)) {
			if old, had := before[name]; !had || old != files[name] {
				v.Publish(history+"/"+name, files[name])
			}
		}
		before = files
		delivered(snapshot)
		v.NextDay()
	}
}
