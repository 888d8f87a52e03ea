package s3test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"
)

// serveObject answers HeadObject and GetObject.
func (s *Server) serveObject(w http.ResponseWriter, r *http.Request, key string) {
	o := s.current.Load().objects[key]
	if o == nil {
		WriteError(w, http.StatusNotFound, "NoSuchKey")
		return
	}
	if want := r.Header.Get("If-Match"); want != "" && want != o.etag {
		WriteError(w, http.StatusPreconditionFailed, "PreconditionFailed")
		return
	}
	size := o.info.Size()
	start, end, partial := parseRange(r.Header.Get("Range"), size)
	if partial && start >= end {
		WriteError(w, http.StatusRequestedRangeNotSatisfiable, "InvalidRange")
		return
	}
	file, err := s.open(key)
	if err != nil {
		WriteError(w, http.StatusNotFound, "NoSuchKey")
		return
	}
	defer file.Close()

	header := w.Header()
	header.Set("Accept-Ranges", "bytes")
	header.Set("Content-Length", strconv.FormatInt(end-start, 10))
	header.Set("Content-Type", "application/octet-stream")
	header.Set("Etag", o.etag)
	header.Set("Last-Modified", o.info.ModTime().UTC().Format(http.TimeFormat))
	status := http.StatusOK
	if partial {
		status = http.StatusPartialContent
		header.Set("Content-Range", fmt.Sprintf("bytes %d-%d/%d", start, end-1, size))
	}
	w.WriteHeader(status)
	if r.Method == http.MethodGet {
		// On failure the body falls short of Content-Length, which tells the client.
		_ = s.send(r.Context(), w, file, start, end-start)
	}
}

// parseRange returns the bytes [start, end) that a Range header selects. Like
// S3, it takes a header that it cannot parse to mean the whole object.
func parseRange(header string, size int64) (start, end int64, partial bool) {
	from, to, _ := strings.Cut(strings.TrimPrefix(header, "bytes="), "-")
	first, firstErr := strconv.ParseInt(from, 10, 64)
	last, lastErr := strconv.ParseInt(to, 10, 64)
	switch {
	case size == 0:
	case firstErr == nil && lastErr == nil && first <= last:
		return first, min(last, size-1) + 1, true
	case firstErr == nil && to == "":
		return first, size, true
	case from == "" && lastErr == nil:
		return max(size-last, 0), size, true
	}
	return 0, size, false
}

// send copies in chunks so that it can count and pace them. Each chunk goes out
// by sendfile, unless a middleware has wrapped w.
func (s *Server) send(ctx context.Context, w io.Writer, file *os.File, start, length int64) error {
	if _, err := file.Seek(start, io.SeekStart); err != nil {
		return err
	}
	chunk, bandwidth := int64(1<<20), s.options.Bandwidth
	if bandwidth > 0 {
		chunk = min(chunk, bandwidth/50+1)
	}
	began := time.Now()
	for done := int64(0); done < length; {
		next := min(chunk, length-done)
		done += next
		if bandwidth > 0 {
			pause(ctx, time.Duration(float64(done)/float64(bandwidth)*float64(time.Second))-time.Since(began))
		}
		// Count first: a client that has its last byte may ask for the counts at once.
		s.sent.Add(next)
		if n, err := io.CopyN(w, file, next); err != nil {
			s.sent.Add(n - next)
			return err
		}
	}
	return nil
}
