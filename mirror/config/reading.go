package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
	_ "time/tzdata" // containers and Windows have no zone database

	"github.com/BurntSushi/toml"

	"github.com/datamirror/datamirror/mirror/hint"
)

// Reading is the part of the config that reading commands need. It holds no
// secret, so each sync copies it into the mirror for users who cannot read mirror.toml.
type Reading struct {
	Timezone string `toml:"timezone,omitempty"`
	Tables   Tables `toml:"table,omitempty"`
}

// Location is the zone that decides the sync day.
func (r Reading) Location() *time.Location {
	if zone, err := time.LoadLocation(r.Timezone); r.Timezone != "" && err == nil {
		return zone
	}
	return time.Local
}

func (r Reading) check() error {
	if _, err := time.LoadLocation(r.Timezone); err != nil {
		return hint.With(fmt.Errorf("timezone: %w", err), `use a name such as "Asia/Tokyo" or "UTC"`)
	}
	return r.Tables.check()
}

// Saved is what a mirror remembers of the config it was last synced with.
type Saved struct {
	ConfigPath string `toml:"config"`
	Reading
}

// SavedPath is where a mirror keeps its Saved settings.
func SavedPath(gitDir string) string { return filepath.Join(gitDir, "datamirror", "settings.toml") }

// EncodeSaved returns the content of the file at SavedPath.
func (c *Config) EncodeSaved() ([]byte, error) {
	return toml.Marshal(Saved{ConfigPath: c.Path, Reading: c.Reading})
}

// LoadSaved reads a mirror's Saved settings. A clone that was never synced has the zero value.
func LoadSaved(gitDir string) (Saved, error) {
	var saved Saved
	err := decodeFile(SavedPath(gitDir), &saved)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return Saved{}, hint.With(fmt.Errorf("%s: %w", SavedPath(gitDir), err), "the next `datamirror sync` rewrites this file")
	}
	return saved, nil
}
