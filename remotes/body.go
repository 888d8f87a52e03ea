package remotes

import (
	"context"
	"errors"
	"io"

	"github.com/rclone/rclone/fs/accounting"

	"github.com/datamirror/datamirror/mirror/state"
)

var errChanged = errors.New("the file changed while it was being read")

// body is an open file.
type body struct {
	io.ReadCloser
	remote *Remote
	ctx    context.Context
	path   string
	stamp  state.Stamp
}

func (b *body) Read(p []byte) (int, error) {
	if err := b.ctx.Err(); err != nil {
		return 0, err
	}
	n, err := b.ReadCloser.Read(p)
	if b.remote.localRoot != "" {
		// Rclone limits other backends at the socket.
		accounting.TokenBucket.LimitBandwidth(accounting.TokenBucketSlotAccounting, n)
	}
	if err == io.EOF {
		return n, b.checkAtEnd()
	}
	return n, b.remote.translate(err)
}

// checkAtEnd returns io.EOF unless the file was overwritten in place during the read.
// Where there is a checksum, or one answer carried both stamp and content, that cannot go unseen.
func (b *body) checkAtEnd() error {
	if b.remote.lazyObjects || b.stamp.Checksum != "" {
		return io.EOF
	}
	now, err := b.remote.Stat(b.ctx, b.path)
	if err != nil {
		return err
	}
	if now.Size != b.stamp.Size || now.ModTime != b.stamp.ModTime {
		return errChanged
	}
	return io.EOF
}
