package mirrortest

import (
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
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
	v.must(err)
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

// Isolate keeps a test process away from the user's remotes and credentials, and from cloud metadata services.
// It returns a function that removes the home folder that it made.
func Isolate() (cleanUp func()) {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if slices.ContainsFunc([]string{"RCLONE_", "AWS_", "AZURE_", "GOOGLE_"}, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) ||
			name == "DATAMIRROR_CONFIG" || name == "DATAMIRROR_NOW" {
			_ = os.Unsetenv(name)
		}
	}
	home, err := os.MkdirTemp("", "datamirror-home-")
	if err != nil {
		panic(err)
	}
	for name, value := range map[string]string{
		"HOME": home, "XDG_CONFIG_HOME": home, "RCLONE_CONFIG": filepath.Join(home, "rclone.conf"), "AWS_EC2_METADATA_DISABLED": "true",
	} {
		_ = os.Setenv(name, value)
	}
	return func() { _ = os.RemoveAll(home) }
}
