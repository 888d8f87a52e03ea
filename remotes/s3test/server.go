// Package s3test serves a folder as one read-only S3 bucket on loopback, for
// tests and the benchmark. Begin with Start.
//
// The server shares its cores with whatever is being measured, so it answers
// from an index in memory and checks no signatures. After changing the folder,
// call Refresh or RefreshKeys.
package s3test

import (
	"context"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"time"
)

// The bucket's name, and the dummy credentials that Remote uses.
const (
	Bucket    = "feed"
	AccessKey = "test-access-key"
	SecretKey = "test-secret-key"
)

// Options make the server behave like a distant or unusual one. The zero value
// is a fast server whose ETags are MD5 sums.
type Options struct {
	Delay     time.Duration // before each answer
	Bandwidth int64         // body bytes a second on each connection; 0 for no limit
	ETags     ETagStyle
}

// Middleware stands between the client and the server, to inject faults. It is
// called concurrently, once for each request, after counting and the delay.
// For a listing, key is the prefix asked for.
type Middleware func(w http.ResponseWriter, r *http.Request, key string, next http.Handler)

// Kind tells requests apart as S3's price list does.
type Kind int

// The kinds of request. Other is everything that would write, which is refused.
const (
	List Kind = iota
	Head
	Get
	Other
)

// Counts are the requests received and the object bytes sent.
type Counts struct {
	List, Head, Get, Other int64
	Bytes                  int64
}

// Requests is the number of requests of all kinds.
func (c Counts) Requests() int64 { return c.List + c.Head + c.Get + c.Other }

// Server is a running S3 server. Its methods are safe for concurrent use.
type Server struct {
	*index
	options    Options
	http       *httptest.Server
	middleware atomic.Pointer[Middleware]
	requests   [Other + 1]atomic.Int64
	sent       atomic.Int64
}

// Start indexes dir and serves it until Close.
func Start(dir string, options Options) (*Server, error) {
	s := &Server{index: newIndex(dir, options.ETags), options: options}
	if err := s.Refresh(); err != nil {
		return nil, err
	}
	s.http = httptest.NewServer(http.HandlerFunc(s.receive))
	return s, nil
}

// Close drops all connections and waits for the requests in flight.
func (s *Server) Close() {
	s.http.CloseClientConnections()
	s.http.Close()
}

// URL is the endpoint, such as http://127.0.0.1:40123.
func (s *Server) URL() string { return s.http.URL }

// Remote is an rclone connection string for the bucket's root. Append "/folder"
// to start below it.
func (s *Server) Remote() string {
	return fmt.Sprintf(":s3,provider=Other,env_auth=false,access_key_id=%s,secret_access_key=%s,"+
		"list_version=2,list_url_encode=true,endpoint='%s':%s", AccessKey, SecretKey, s.URL(), Bucket)
}

// SetMiddleware applies m to the requests that arrive from now on; nil removes it.
func (s *Server) SetMiddleware(m Middleware) { s.middleware.Store(&m) }

// Counts returns the totals since Start or the last ResetCounts. Bytes is
// complete by the time the client has the body, and runs ahead of a download in
// progress by at most a MiB.
func (s *Server) Counts() Counts {
	return Counts{
		List:  s.requests[List].Load(),
		Head:  s.requests[Head].Load(),
		Get:   s.requests[Get].Load(),
		Other: s.requests[Other].Load(),
		Bytes: s.sent.Load(),
	}
}

// ResetCounts sets all counts to zero.
func (s *Server) ResetCounts() {
	for kind := range s.requests {
		s.requests[kind].Store(0)
	}
	s.sent.Store(0)
}

// KindOf classifies a request to the server.
func KindOf(r *http.Request) Kind {
	switch _, key := target(r); {
	case r.Method == http.MethodHead:
		return Head
	case r.Method != http.MethodGet:
		return Other
	case key == "":
		return List
	default:
		return Get
	}
}

// WriteError answers as S3 does on failure, for example with 403 and
// "AccessDenied", or 503 and "SlowDown".
func WriteError(w http.ResponseWriter, status int, code string) {
	w.Header().Set("Content-Type", "application/xml")
	w.WriteHeader(status)
	fmt.Fprint(w, xml.Header, "<Error>", element("Code", code), element("Message", http.StatusText(status)), "</Error>")
}

func target(r *http.Request) (bucket, key string) {
	bucket, key, _ = strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	return bucket, key
}

func (s *Server) receive(w http.ResponseWriter, r *http.Request) {
	kind := KindOf(r)
	s.requests[kind].Add(1)
	pause(r.Context(), s.options.Delay)
	m := s.middleware.Load()
	if m == nil || *m == nil {
		s.answer(w, r)
		return
	}
	_, key := target(r)
	if kind == List {
		key = r.URL.Query().Get("prefix")
	}
	(*m)(w, r, key, http.HandlerFunc(s.answer))
}

func (s *Server) answer(w http.ResponseWriter, r *http.Request) {
	bucket, key := target(r)
	switch kind := KindOf(r); {
	case kind == Other:
		WriteError(w, http.StatusForbidden, "AccessDenied")
	case bucket != Bucket:
		WriteError(w, http.StatusNotFound, "NoSuchBucket")
	case kind == List:
		s.serveListing(w, r.URL.Query())
	case key != "":
		s.serveObject(w, r, key)
	}
}

// pause sleeps for d, or until the client has gone.
func pause(ctx context.Context, d time.Duration) {
	if d <= 0 {
		return
	}
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
