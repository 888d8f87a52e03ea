package s3test

import (
	"bytes"
	"cmp"
	"encoding/hex"
	"encoding/xml"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"sort"
	"strconv"
	"strings"
)

const pageSize = 1000

func element(name, text string) string {
	return "<" + name + ">" + html.EscapeString(text) + "</" + name + ">"
}

// A page is one answer to ListObjects.
type page struct {
	keys, folders []string
	last          string // the greatest key or folder
	truncated     bool
}

// list returns up to limit keys and folders that start with prefix and sort after marker.
func (s *snapshot) list(prefix, delimiter, marker string, limit int) (p page) {
	keys := s.keys[sort.Search(len(s.keys), func(i int) bool { return s.keys[i] >= prefix && s.keys[i] > marker }):]
	for len(keys) > 0 && strings.HasPrefix(keys[0], prefix) {
		name, covered, into := keys[0], 1, &p.keys
		if at := strings.Index(name[len(prefix):], delimiter); delimiter != "" && at >= 0 {
			name, into = name[:len(prefix)+at+len(delimiter)], &p.folders
			covered = sort.Search(len(keys), func(i int) bool { return !strings.HasPrefix(keys[i], name) })
		}
		keys = keys[covered:]
		if name <= marker {
			continue // the previous page ended with this folder
		}
		if len(p.keys)+len(p.folders) == limit {
			p.truncated = true
			break
		}
		*into, p.last = append(*into, name), name
	}
	return p
}

// serveListing answers both versions of ListObjects.
func (s *Server) serveListing(w http.ResponseWriter, query url.Values) {
	limit, limitErr := strconv.Atoi(cmp.Or(query.Get("max-keys"), strconv.Itoa(pageSize)))
	token, tokenErr := hex.DecodeString(query.Get("continuation-token"))
	if limitErr != nil || tokenErr != nil || limit < 0 {
		WriteError(w, http.StatusBadRequest, "InvalidArgument")
		return
	}
	limit = min(limit, pageSize)
	marker := cmp.Or(string(token), query.Get("start-after"), query.Get("marker"))
	current := s.current.Load()
	p := current.list(query.Get("prefix"), query.Get("delimiter"), marker, limit)

	body := bytes.NewBuffer(make([]byte, 0, 1024+256*len(p.keys)))
	body.WriteString(xml.Header + `<ListBucketResult xmlns="http://s3.amazonaws.com/doc/2006-03-01/">`)
	name := element
	if query.Get("encoding-type") == "url" {
		body.WriteString(element("EncodingType", "url"))
		name = encodedElement
	}
	body.WriteString(element("Name", Bucket) + name("Prefix", query.Get("prefix")) + name("Delimiter", query.Get("delimiter")))
	fmt.Fprintf(body, "<MaxKeys>%d</MaxKeys><KeyCount>%d</KeyCount><IsTruncated>%t</IsTruncated>", limit, len(p.keys)+len(p.folders), p.truncated)
	if p.truncated && query.Get("list-type") == "2" {
		body.WriteString(element("NextContinuationToken", hex.EncodeToString([]byte(p.last))))
	} else if p.truncated {
		body.WriteString(name("NextMarker", p.last))
	}
	for _, key := range p.keys {
		body.WriteString("<Contents>" + name("Key", key) + current.objects[key].entry + "</Contents>")
	}
	for _, folder := range p.folders {
		body.WriteString("<CommonPrefixes>" + name("Prefix", folder) + "</CommonPrefixes>")
	}
	body.WriteString("</ListBucketResult>")

	w.Header().Set("Content-Type", "application/xml")
	w.Header().Set("Content-Length", strconv.Itoa(body.Len()))
	_, _ = body.WriteTo(w) // fails only when the client has gone
}

// encodedElement escapes a key as S3 does: like a query, but for the slashes.
func encodedElement(name, key string) string {
	return element(name, strings.ReplaceAll(url.QueryEscape(key), "%2F", "/"))
}
