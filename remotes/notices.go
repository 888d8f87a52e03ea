package remotes

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"sync"

	"github.com/rclone/rclone/fs"

	"github.com/datamirror/datamirror/mirror/message"
	"github.com/datamirror/datamirror/mirror/secrets"
)

// noticeHandler passes on the first few of rclone's notices, such as a link that it skips.
// Its errors are left out, since each also comes back from a call.
type noticeHandler struct {
	out      io.Writer
	scrubber secrets.Scrubber

	mu    sync.Mutex
	count int
}

const maxNotices = 10

func (h *noticeHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= fs.SlogLevelNotice && level != slog.LevelError
}

func (h *noticeHandler) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	if strings.HasPrefix(text, "Config file ") || strings.HasPrefix(text, "Not decompressing") || strings.HasPrefix(text, "s3 provider") {
		return nil // these need nothing of our users
	}
	record.Attrs(func(attr slog.Attr) bool {
		if attr.Key == "object" {
			text = attr.Value.String() + ": " + text
		}
		return true
	})
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.count++; h.count > maxNotices && record.Level < slog.LevelError {
		return nil
	}
	_, err := fmt.Fprintln(h.out, "rclone:", message.Quote(strings.ReplaceAll(h.scrubber.Scrub(strings.TrimSpace(text)), `"`, "'")))
	return err
}

func (h *noticeHandler) WithAttrs([]slog.Attr) slog.Handler { return h }
func (h *noticeHandler) WithGroup(string) slog.Handler      { return h }
