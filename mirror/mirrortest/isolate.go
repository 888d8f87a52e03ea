package mirrortest

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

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
