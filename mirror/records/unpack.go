package records

import (
	"errors"
	"io"
	"maps"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zip"
)

const (
	gzipMagic = "\x1f\x8b"
	zipMagic  = "PK\x03\x04"
)

func (f File) startsWith(magic string) bool {
	start := make([]byte, len(magic))
	n, _ := f.Data.ReadAt(start, 0)
	return string(start[:n]) == magic
}

func unpackLimit(packedSize int64) int64 {
	return min(maxUnpackedSize, max(freeUnpackedSize, maxExpansion*packedSize))
}

// gunzip returns the content of a gzip file, and any other file as it is.
func gunzip(f File, side Side, held *resources) (File, error) {
	if !f.startsWith(gzipMagic) {
		return f, nil
	}
	content, err := gzip.NewReader(f.from(0))
	if err != nil {
		return File{}, damaged("gzip", err).at(side, 0)
	}
	return held.keep(spoolFrom(&unpacker{content, "gzip", side, unpackLimit(f.Size)}))
}

// unpacker stops a decompression bomb, and reports damage as unreadable content.
type unpacker struct {
	content io.Reader
	format  string
	side    Side
	allowed int64
}

func (u *unpacker) Read(p []byte) (int, error) {
	n, err := u.content.Read(p)
	if u.allowed -= int64(n); u.allowed < 0 {
		return n, unpacksTooLarge.at(u.side, 0)
	}
	if err != nil && !errors.Is(err, io.EOF) {
		return n, damaged(u.format, err).at(u.side, 0)
	}
	return n, err
}

// member is a file inside a zip file.
type member struct {
	*zip.File
	side Side
}

func (m member) open() (File, error) {
	content, err := m.Open()
	if err != nil {
		return File{}, damaged("zip", err).at(m.side, 0)
	}
	defer content.Close()
	return spoolFrom(&unpacker{content, "zip", m.side, int64(m.UncompressedSize64)})
}

// members lists a zip file by name, leaving out folders and the metadata that macOS adds.
func members(f File, side Side, settingsOf func(name string) Settings) (map[string]member, error) {
	if f.Size == 0 {
		return nil, nil
	}
	archive, err := zip.NewReader(f.Data, f.Size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, damaged("zip", err).at(side, 0)
	}
	found, allowed := map[string]member{}, uint64(unpackLimit(f.Size))
	for _, file := range archive.File {
		if file.UncompressedSize64 > allowed {
			return nil, unpacksTooLarge.at(side, 0)
		}
		allowed -= file.UncompressedSize64
		name := memberName(file.Name, settingsOf)
		if strings.HasSuffix(name, "/") || strings.HasPrefix(name, "__MACOSX/") {
			continue
		}
		if _, twice := found[name]; twice {
			return nil, damaged("zip", errors.New("it holds "+name+" twice")).at(side, 0)
		}
		found[name] = member{file, side}
	}
	return found, nil
}

// memberName reads a name that is not UTF-8 in the member's own encoding, since a zip file does
// not say which code page its names are in. If that is not it, the bytes are spelt out, so that no two names merge.
func memberName(raw string, settingsOf func(name string) Settings) string {
	if utf8.ValidString(raw) {
		return raw
	}
	if c, err := lookupCharset(settingsOf(raw).Encoding); err == nil && !c.isUTF16() {
		if name, valid := (&decoder{Transformer: c.NewDecoder()}).decode([]byte(raw)); valid {
			return string(name)
		}
	}
	return (&url.URL{Path: raw}).EscapedPath()
}

// part is one file to compare: a whole Pair, or a member of its zip files.
type part struct {
	Pair
	settings Settings
}

// unzip pairs the members of two zip files by name. A sole member goes by the
// zip file's path whatever its own name, which often holds a date.
func unzip(zipPath string, files [2]File, settingsFor SettingsFor) ([]part, error) {
	var listed [2]map[string]member
	var names []string
	settingsOf := func(name string) Settings { return settingsFor(zipPath + "/" + name) }
	for side, f := range files {
		var err error
		if listed[side], err = members(f, Side(side), settingsOf); err != nil {
			return nil, err
		}
		names = slices.AppendSeq(names, maps.Keys(listed[side]))
	}
	sole := len(listed[Old]) <= 1 && len(listed[New]) <= 1
	var parts []part
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		p := part{Pair{Path: zipPath + "/" + name}, settingsOf(name)}
		p.settings.Table = p.settings.IsTable(name) && !isZip(name)
		if sole {
			p.Path, p.settings.Table = zipPath, p.settings.Table || settingsFor(zipPath).Table
		}
		if sole && len(parts) > 0 {
			parts[0].settings.Table = parts[0].settings.Table && p.settings.Table
		} else {
			parts = append(parts, p)
		}
		last := &parts[len(parts)-1]
		if m, ok := listed[Old][name]; ok {
			last.Old = m.open
		}
		if m, ok := listed[New][name]; ok {
			last.New = m.open
		}
	}
	return parts, nil
}
