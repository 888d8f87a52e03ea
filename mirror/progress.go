package mirror

import (
	"io"
	"sync/atomic"
)

// Progress counts a sync's work as it goes. The totals grow while the remote is listed.
type Progress struct {
	FilesExpected, FilesDone atomic.Int64
	// BytesExpected leaves out files that turn out not to be needed.
	BytesExpected, BytesDone atomic.Int64
}

func (p *Progress) counting(r io.Reader) io.Reader { return countingReader{r, &p.BytesDone} }

type countingReader struct {
	io.Reader
	total *atomic.Int64
}

func (c countingReader) Read(p []byte) (int, error) {
	n, err := c.Reader.Read(p)
	c.total.Add(int64(n))
	return n, err
}
