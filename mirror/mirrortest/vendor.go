// Package mirrortest plays a vendor in tests, and checks a mirror against it. It links no rclone.
package mirrortest

import (
	"crypto/sha1"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror/feed"
)

// Vendor publishes files in a folder, with the times of its own clock.
type Vendor struct {
	T   testing.TB
	Dir string
	Now time.Time
}

// NewVendor returns a vendor with an empty folder, at noon UTC on 1 May 2026.
func NewVendor(t testing.TB) *Vendor {
	return &Vendor{t, t.TempDir(), time.Date(2026, time.May, 1, 12, 0, 0, 0, time.UTC)}
}

// Pass moves the clock on.
func (v *Vendor) Pass(d time.Duration) { v.Now = v.Now.Add(d) }

// NextDay moves the clock on by a day.
func (v *Vendor) NextDay() { v.Pass(24 * time.Hour) }

// Must fails the test on an error.
func (v *Vendor) Must(err error) {
	v.T.Helper()
	if err != nil {
		v.T.Fatal(err)
	}
}

// Put writes a file without logging it.
func (v *Vendor) Put(path, content string) {
	v.T.Helper()
	file := filepath.Join(v.Dir, path)
	v.Must(os.MkdirAll(filepath.Dir(file), 0o777))
	v.Must(os.WriteFile(file, []byte(content), 0o666))
	v.Must(os.Chtimes(file, v.Now, v.Now))
}

// Remove deletes a file or a folder without logging it.
func (v *Vendor) Remove(path string) { v.Must(os.RemoveAll(filepath.Join(v.Dir, path))) }

// Append adds text to a file, which may be new.
func (v *Vendor) Append(path, text string) {
	old, _ := os.ReadFile(filepath.Join(v.Dir, path))
	v.Put(path, string(old)+text)
}

// LogPath is today's log in one of a dataset's history folders.
func (v *Vendor) LogPath(dataset, folder string) string {
	return dataset + "/" + folder + "/" + v.Now.Format("20060102.txt")
}

// Log names a path in today's log. The dataset is the path's first folder.
func (v *Vendor) Log(folder, path string) {
	dataset, _, _ := strings.Cut(path, "/")
	v.Append(v.LogPath(dataset, folder), path+"\n")
}

// Publish writes a file and logs it.
func (v *Vendor) Publish(path, content string) {
	v.Put(path, content)
	v.Log(feed.UpdateHistory, path)
}

// Withdraw deletes a file and logs it.
func (v *Vendor) Withdraw(path string) {
	v.Remove(path)
	v.Log(feed.DeleteHistory, path)
}

// Files returns the content of each file below dir, by its path there. A .git folder is left out.
func Files(t testing.TB, dir string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if path == ".git" {
			return fs.SkipDir
		}
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = string(content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

// BlobID returns git's id for content.
func BlobID(content string) string {
	return fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
}

// Differences lists the paths at which main, as stock git reads it, is not the given files.
func Differences(t testing.TB, repository string, files map[string]string) []string {
	t.Helper()
	differing := gittest.Tree(t, repository, "main")
	for path, content := range files {
		if differing[path] == BlobID(content) {
			delete(differing, path)
		} else {
			differing[path] = ""
		}
	}
	return slices.Sorted(maps.Keys(differing))
}

// CheckMirror fails the test unless main holds exactly the vendor's bytes, and git is happy.
func (v *Vendor) CheckMirror(repository string) {
	v.T.Helper()
	if differing := Differences(v.T, repository, Files(v.T, v.Dir)); len(differing) > 0 {
		v.T.Fatalf("the mirror differs from the vendor at %q", differing)
	}
	gittest.Healthy(v.T, repository)
}
