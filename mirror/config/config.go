// Package config reads mirror.toml. Start at Load. The keys are a public
// interface, described in docs/configuration.md.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/BurntSushi/toml"
	"github.com/bmatcuk/doublestar/v4"

	"github.com/datamirror/datamirror/mirror/hint"
)

// FileName is the config's default name.
const FileName = "mirror.toml"

const maxTransfers = 1024

// Config is one mirror.toml, validated, with defaults filled in and file paths made absolute.
type Config struct {
	// Path is the file that the config came from.
	Path string `toml:"-"`

	// Remote may hold credentials: never print it.
	Remote       string   `toml:"remote"`
	Repository   string   `toml:"repository"`
	Include      []string `toml:"include"`
	Exclude      []string `toml:"exclude"`
	FullEvery    Duration `toml:"full_every"`
	Transfers    int      `toml:"transfers"`
	Bwlimit      string   `toml:"bwlimit"`
	Timeout      Duration `toml:"timeout"`
	RcloneConfig string   `toml:"rclone_config"`
	Reading

	Commit  Commit   `toml:"commit"`
	Hooks   Hooks    `toml:"hooks"`
	Push    Push     `toml:"push"`
	Metrics Metrics  `toml:"metrics"`
	Expect  []Expect `toml:"expect"`
}

// Commit says who makes the commits.
type Commit struct {
	Name       string `toml:"name"`
	Email      string `toml:"email"`
	SigningKey string `toml:"signing_key"`
}

// Hooks are shell commands that run after a sync.
type Hooks struct {
	OnChange  string   `toml:"on_change"`
	OnFailure string   `toml:"on_failure"`
	Timeout   Duration `toml:"timeout"`
}

// Push names the backup. Remote may hold credentials: never print it.
type Push struct {
	Remote  string   `toml:"remote"`
	Timeout Duration `toml:"timeout"`
}

// Metrics says where the Prometheus textfile goes.
type Metrics struct {
	Textfile string `toml:"textfile"`
}

// Expect says how long the datasets that match a pattern may go without a change.
type Expect struct {
	Dataset string   `toml:"dataset"`
	Every   Duration `toml:"every"`
}

// Default returns the config of a file in dir that sets nothing.
func Default(dir string) *Config {
	return &Config{
		Path:       filepath.Join(dir, FileName),
		Repository: filepath.Join(dir, "data"),
		FullEvery:  Duration(7 * day),
		Timeout:    Duration(2 * time.Minute),
		Commit:     Commit{Name: "datamirror", Email: "datamirror@localhost"},
		Hooks:      Hooks{Timeout: Duration(10 * time.Minute)},
		Push:       Push{Timeout: Duration(time.Hour)},
	}
}

// Dir is the folder that relative paths start from.
func (c *Config) Dir() string { return filepath.Dir(c.Path) }

// Load reads and checks the config at path. Every error is a usage error.
func Load(path string) (*Config, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	c := Default(filepath.Dir(path))
	c.Path = path
	if err = decodeFile(path, c); err == nil {
		err = c.validate()
	}
	if err != nil {
		if hint.Of(err) == "" {
			err = hint.With(err, "mirror.toml.example shows every key with a valid value")
		}
		return nil, hint.Usage(fmt.Errorf("config %s: %w", path, err))
	}
	for _, p := range []*string{&c.Repository, &c.RcloneConfig, &c.Commit.SigningKey, &c.Metrics.Textfile} {
		if *p != "" {
			*p = Absolute(c.Dir(), *p)
		}
	}
	return c, nil
}

func decodeFile(path string, into any) error {
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return hint.With(os.ErrNotExist, "create one with `datamirror init REMOTE`, or name yours with --config")
	} else if err != nil {
		return hint.With(err, "check that this user may read the file")
	}
	meta, err := toml.Decode(string(text), into)
	if parse, ok := errors.AsType[toml.ParseError](err); ok && strings.HasSuffix(parse.LastKey, "remote") {
		// The parser quotes the text it stumbled on, which here may be a credential.
		return fmt.Errorf("line %d: the value of %s is not one quoted string", parse.Position.Line, parse.LastKey)
	} else if err != nil {
		return err
	}
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		return hint.With(fmt.Errorf("unknown key %q", unknown[0].String()),
			"check its spelling against mirror.toml.example; top-level keys go above the first [section]")
	}
	return nil
}

func (c *Config) validate() error {
	switch {
	case c.Remote == "":
		return hint.With(errors.New("remote is not set"), `add a line such as remote = "vendor:bucket"`)
	case c.Repository == "":
		return errors.New("repository is empty")
	case c.Transfers < 0 || c.Transfers > maxTransfers:
		return fmt.Errorf("transfers must be between 1 and %d", maxTransfers)
	case c.Timeout == 0 || c.Hooks.Timeout == 0 || c.Push.Timeout == 0:
		return errors.New("timeout must be longer than zero")
	case strings.TrimSpace(c.Commit.Name) == "" || strings.ContainsAny(c.Commit.Name+c.Commit.Email, "<>\n\x00"):
		return errors.New("commit.name must not be empty, and neither it nor commit.email may hold <, > or a line break")
	}
	for _, e := range c.Expect {
		if e.Dataset == "" || e.Every == 0 {
			return errors.New("each [[expect]] needs dataset and every")
		}
		if err := CheckPatterns("expect.dataset", e.Dataset); err != nil {
			return err
		}
	}
	return errors.Join(CheckPatterns("include", c.Include...), CheckPatterns("exclude", c.Exclude...), c.check())
}

// CheckPatterns reports the first malformed glob among the values of a key.
func CheckPatterns(key string, patterns ...string) error {
	for _, p := range patterns {
		if p == "" || !doublestar.ValidatePattern(p) {
			return fmt.Errorf("%s: %q is not a valid pattern", key, p)
		}
	}
	return nil
}

// Absolute resolves a path as the config's are: from the home folder after "~/", and else from dir.
func Absolute(dir, path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
