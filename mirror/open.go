package mirror

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/datamirror/datamirror/gitstore"
	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/archive"
	"github.com/datamirror/datamirror/mirror/config"
	"github.com/datamirror/datamirror/mirror/gitsetup"
	"github.com/datamirror/datamirror/mirror/hint"
)

// ErrNoMirror says that the config's repository is missing or an empty folder.
var ErrNoMirror = errors.New("no mirror yet")

// ClonedMain stands in for main in the clone of a backup whose HEAD names another branch.
const ClonedMain = "refs/remotes/origin/main"

// Mirror is an open repository that syncs may write to.
type Mirror struct {
	Repo   *gitstore.Repo
	Config *config.Config
}

// Open opens the config's repository, without the lock. It refuses a folder or
// a repository that is somebody's unrelated work.
func Open(cfg *config.Config) (*Mirror, error) {
	repo, err := gitstore.Open(cfg.Repository)
	if errors.Is(err, gitstore.ErrNoRepository) {
		if err = checkVacant(cfg); err == nil {
			err = hint.With(fmt.Errorf("%s: %w", cfg.Repository, ErrNoMirror), "`datamirror sync` creates it")
		}
		// Another run may have created the mirror between the two looks.
		if created, openErr := gitstore.Open(cfg.Repository); openErr == nil {
			repo, err = created, nil
		}
	}
	if err != nil {
		return nil, err
	}
	m := &Mirror{repo, cfg}
	if err := m.checkOurs(); err != nil {
		repo.Close()
		return nil, err
	}
	return m, nil
}

// Create makes the mirror that Open found missing.
func Create(cfg *config.Config) (*Mirror, error) {
	repo, err := gitstore.Init(cfg.Repository)
	if err != nil {
		return nil, fmt.Errorf("create %s: %w", cfg.Repository, err)
	}
	return &Mirror{repo, cfg}, nil
}

// Close releases the mirror and its lock.
func (m *Mirror) Close() { m.Repo.Close() }

func unrelated(dir, why string) error {
	return hint.Usage(hint.With(fmt.Errorf("%s is not a mirror: %s", dir, why), "set repository to a new or empty folder, or to a clone of a mirror"))
}

func checkVacant(cfg *config.Config) error {
	entries, err := os.ReadDir(cfg.Repository)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return unrelated(cfg.Repository, err.Error())
	}
	for _, entry := range entries {
		name := entry.Name()
		harmless := name == "lost+found" || name == ".DS_Store" || strings.HasPrefix(name, gitstore.InitPrefix) ||
			name == ".git" && entry.IsDir() && disk.Exists(filepath.Join(cfg.Repository, ".git", "HEAD"))
		if !harmless && filepath.Join(cfg.Repository, name) != cfg.Path {
			return unrelated(cfg.Repository, fmt.Sprintf("it holds other files, such as %q", name))
		}
	}
	return nil
}

// checkOurs accepts a repository that we made, one that holds a sync, and an empty one.
func (m *Mirror) checkOurs() error {
	if m.Repo.WorkDir == "" {
		return unrelated(m.Repo.GitDir, "it is a bare repository")
	}
	if disk.Exists(m.Repo.OwnPath("")) {
		return nil
	}
	for _, ref := range []string{gitstore.Main, ClonedMain} {
		tip, err := m.Repo.Ref(ref)
		if err != nil {
			return err
		}
		if last, err := archive.Newest(m.Repo, tip); err != nil || last.Seq > 0 {
			return err
		}
	}
	if refs, err := m.Repo.RefNames("refs/"); err != nil {
		return err
	} else if len(refs) > 0 {
		return unrelated(m.Repo.WorkDir, "it is a git repository that no sync has committed to")
	}
	return checkVacant(m.Config)
}

// Lock readies the mirror for a change, until Close.
func (m *Mirror) Lock() error {
	if err := m.checkOwner(); err != nil {
		return err
	}
	if err := m.Repo.Lock(); err != nil {
		return err
	}
	return m.adopt()
}

// adopt checks out main in a repository that has no branch yet. That includes
// the clone of a backup whose HEAD names a branch that was never pushed.
func (m *Mirror) adopt() error {
	head, headErr := m.Repo.Ref("HEAD")
	tip, tipErr := m.Repo.Ref(gitstore.Main)
	if err := errors.Join(headErr, tipErr); err != nil || !tip.IsZero() {
		return err
	}
	if head.IsZero() && !m.Repo.OnMain() {
		if err := m.Repo.SwitchToMain(); err != nil {
			return err
		}
	}
	cloned, err := m.Repo.Ref(ClonedMain)
	if err != nil || cloned.IsZero() {
		return err
	}
	return m.Repo.Advance(tip, cloned)
}

// configure sets up git and the reading commands. driver is the command that runs the diff driver.
func (m *Mirror) configure(driver []string) error {
	saved, err := m.Config.EncodeSaved()
	path := config.SavedPath(m.Repo.GitDir)
	if old, _ := os.ReadFile(path); err == nil && !bytes.Equal(old, saved) {
		err = m.Repo.Sharing.Replace(path, saved, disk.Durable)
	}
	settings := gitsetup.Config(m.Config.Tables, driver)
	// A sync compacts as it goes, and git's own repacking of large files takes minutes.
	settings["gc.auto"], settings["maintenance.auto"] = "0", "false"
	return errors.Join(err, m.Repo.Configure(settings), m.Repo.SetAttributes(gitsetup.Attributes(m.Config.Tables)))
}
