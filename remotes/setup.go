// Package remotes is the home of rclone. Open turns any rclone remote into the
// engine's Source, and makes up for the differences between backends.
package remotes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"strings"
	"sync"
	"time"

	_ "github.com/rclone/rclone/backend/all" // any backend can be a remote
	"github.com/rclone/rclone/fs"
	"github.com/rclone/rclone/fs/accounting"
	"github.com/rclone/rclone/fs/config"
	"github.com/rclone/rclone/fs/config/configfile"

	"github.com/datamirror/datamirror/mirror/hint"
)

const connectTimeout = 10 * time.Second

// Settings say which remote to open, and how.
type Settings struct {
	// Remote is an rclone remote, a connection string, or a folder relative to Dir.
	Remote, Dir  string
	RcloneConfig string
	Bwlimit      string
	// Transfers is zero for the backend's default.
	Transfers int
	// Timeout is how long a connection may stall; zero keeps rclone's.
	Timeout time.Duration
	// Notices receives what rclone has to tell the user.
	Notices io.Writer
}

// loadConfig reads rclone.conf now, since rclone ends the process if it fails to later.
func loadConfig(path string) error {
	global := fs.GetConfig(context.Background())
	// Rclone's start-up takes a -v among our arguments for its own, and its debug output holds secrets.
	global.LogLevel, global.AskPassword = fs.LogLevelNotice, false
	fs.SetLogger(slog.DiscardHandler)
	if path != "" {
		if _, err := os.Stat(path); err != nil {
			return hint.Usage(hint.With(fmt.Errorf("rclone_config: %w", err), "create it with `datamirror rclone config`, or take rclone_config out of the config to use rclone's own"))
		}
	}
	if path = cmp.Or(path, os.Getenv("RCLONE_CONFIG")); path != "" {
		if err := config.SetConfigPath(path); err != nil {
			return hint.Usage(fmt.Errorf("rclone config %s: %w", path, err))
		}
	}
	configfile.Install()
	if err := config.Data().Load(); errors.Is(err, os.ErrPermission) {
		return hint.Usage(hint.With(fmt.Errorf("rclone config: %w", err), "let the user who syncs read it; rclone creates it for its owner alone"))
	} else if err != nil && !errors.Is(err, config.ErrorConfigFileNotFound) {
		// The parser quotes the line that it stumbled on, which may be a credential.
		cause, _, _ := strings.Cut(err.Error(), "line:")
		return hint.Usage(hint.With(fmt.Errorf("rclone config %s: %s", config.GetConfigPath(), strings.TrimSpace(cause)),
			"mend the file; if it is encrypted, set RCLONE_CONFIG_PASS or RCLONE_PASSWORD_COMMAND"))
	}
	return nil
}

var startAccounting sync.Once

// tune returns the context in which the backend is to be made.
func tune(ctx context.Context, settings Settings, b backend, transfers int) (context.Context, error) {
	global := fs.GetConfig(context.Background())
	if settings.Bwlimit != "" {
		if err := global.BwLimit.Set(settings.Bwlimit); err != nil {
			return nil, hint.Usage(hint.With(fmt.Errorf("bwlimit: %w", err), `use bytes a second, such as "10M", or a timetable such as "08:00,1M 18:00,off"`))
		}
	}
	if len(global.BwLimit) > 0 || global.TPSLimit > 0 {
		startAccounting.Do(func() { accounting.Start(context.Background()) })
	}
	ctx, tuned := fs.AddConfig(ctx)
	// The server's time costs no request, and an uploader cannot set it back.
	tuned.UseServerModTime = true
	// Rclone sizes its pool of idle connections by this.
	tuned.Transfers = transfers
	// The engine retries whole files; rclone's ten tries within each would take minutes to report an outage.
	if os.Getenv("RCLONE_LOW_LEVEL_RETRIES") == "" {
		tuned.LowLevelRetries = b.lowLevelRetries
	}
	if os.Getenv("RCLONE_CONTIMEOUT") == "" {
		tuned.ConnectTimeout = fs.Duration(connectTimeout)
	}
	if os.Getenv("RCLONE_TIMEOUT") == "" && settings.Timeout > 0 {
		tuned.Timeout = fs.Duration(settings.Timeout)
	}
	return ctx, nil
}
