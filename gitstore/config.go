package gitstore

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/datamirror/datamirror/gitstore/disk"
)

// UnsupportedError names a kind of repository that cannot be a mirror.
type UnsupportedError struct{ Dir, Kind string }

func (e UnsupportedError) Error() string {
	return fmt.Sprintf("%s is a repository with %s, which datamirror cannot use", e.Dir, e.Kind)
}

// harmlessExtensions maps an extension to the one value that we can work with; "" allows any.
var harmlessExtensions = map[string]string{
	"noop": "", "noop-v1": "", "worktreeconfig": "", "relativeworktrees": "", "objectformat": "sha1", "refstorage": "files",
}

func (r *Repo) readConfig() (*gitconfig.Config, error) {
	text, err := os.ReadFile(r.path("config"))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	config := gitconfig.New()
	if err := gitconfig.NewDecoder(bytes.NewReader(text)).Decode(config); err != nil {
		return nil, fmt.Errorf("%s: %w", r.path("config"), err)
	}
	return config, nil
}

func (r *Repo) loadConfig() error {
	config, err := r.readConfig()
	if err != nil {
		return err
	}
	for _, option := range config.Section("extensions").Options {
		if allowed, known := harmlessExtensions[strings.ToLower(option.Key)]; !known || allowed != "" && allowed != option.Value {
			return UnsupportedError{r.GitDir, fmt.Sprintf("extensions.%s = %s", option.Key, option.Value)}
		}
	}
	for _, remote := range config.Section("remote").Subsections {
		if remote.Option("promisor") == "true" {
			return UnsupportedError{r.GitDir, "a partial clone's gaps"}
		}
	}
	for file, kind := range map[string]string{"shallow": "a shallow history", "objects/info/alternates": "borrowed objects", "commondir": "a linked work tree"} {
		if disk.Exists(r.path(file)) {
			return UnsupportedError{r.GitDir, kind}
		}
	}
	r.Sharing = parseSharing(config.Section("core").Option("sharedRepository"))
	return nil
}

func parseSharing(value string) disk.Sharing {
	switch strings.ToLower(value) {
	case "group", "true", "yes", "on", "1":
		return disk.Sharing{Perm: 0o660}
	case "all", "world", "everybody", "2":
		return disk.Sharing{Perm: 0o664}
	}
	perm, _ := strconv.ParseUint(value, 8, 32) // "umask" and "false" are zero
	return disk.Sharing{Perm: fs.FileMode(perm & 0o666), Exact: true}
}

// Configure gives git settings, named like "diff.name.command", their values.
// It rewrites the config only if one differs.
func (r *Repo) Configure(settings map[string]string) error {
	if updated, err := r.configWith(settings); updated == nil {
		return err
	}
	lock, err := r.Sharing.Lock(r.GitDir, "config")
	if err != nil {
		return err
	}
	defer lock.Release()
	updated, err := r.configWith(settings)
	if updated == nil {
		return err
	}
	return lock.Commit(updated, disk.Durable)
}

// configWith returns the text of the config with the settings made, or nil if it has them all.
func (r *Repo) configWith(settings map[string]string) ([]byte, error) {
	config, err := r.readConfig()
	if err != nil {
		return nil, err
	}
	changed := false
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		section, key, _ := strings.Cut(name, ".")
		subsection, options := "", config.Section(section).Options
		if dot := strings.LastIndexByte(key, '.'); dot >= 0 {
			subsection, key = key[:dot], key[dot+1:]
			options = config.Section(section).Subsection(subsection).Options
		}
		if options.Get(key) != settings[name] {
			config.SetOption(section, subsection, key, settings[name])
			changed = true
		}
	}
	if !changed {
		return nil, nil
	}
	var text bytes.Buffer
	if err := gitconfig.NewEncoder(&text).Encode(config); err != nil {
		return nil, err
	}
	return text.Bytes(), nil
}
