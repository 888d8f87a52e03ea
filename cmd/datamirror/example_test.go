package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/datamirror/datamirror/mirror/config"
)

func TestExampleConfigIsTheTemplate(t *testing.T) {
	template, err := config.Template("vendor:bucket", nil)
	if example, _ := os.ReadFile("../../mirror.toml.example"); err != nil || string(example) != template {
		t.Fatalf("mirror.toml.example should be:\n%s", template)
	}
	// With its settings switched on, it must still load.
	var active strings.Builder
	for line := range strings.Lines(template) {
		if setting := strings.TrimPrefix(line, "# "); strings.Contains(setting, " = ") || strings.HasPrefix(setting, "[") {
			active.WriteString(setting)
		}
	}
	path := filepath.Join(t.TempDir(), config.FileName)
	if err := os.WriteFile(path, []byte(active.String()), 0o666); err != nil {
		t.Fatal(err)
	}
	if cfg, err := config.Load(path); err != nil || len(cfg.Tables) != 1 {
		t.Fatal(err)
	}
}
