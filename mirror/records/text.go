package records

import (
	"io"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// WriteText writes a file as UTF-8: unpacked, decoded from the named encoding
// and without a byte order mark. Bytes that are not UTF-8 pass unchanged when
// that is the encoding. Each member of a zip file follows a line with its name.
func WriteText(w io.Writer, open Opener, encodingName string) error {
	var held resources
	defer held.release()
	f, err := held.keep(open())
	if err != nil {
		return err
	}
	if !f.startsWith(zipMagic) {
		return writeDecoded(w, f, encodingName, &held)
	}
	parts, err := unzip("", [2]File{New: f}, func(string) Settings { return Settings{} })
	for _, p := range parts {
		if p.Path != "" && err == nil {
			_, err = io.WriteString(w, "==> "+p.Path[1:]+" <==\n")
		}
		if err == nil && (p.settings.Table || len(parts) == 1) {
			if f, err = held.keep(p.New()); err == nil {
				err = writeDecoded(w, f, encodingName, &held)
			}
		}
	}
	return err
}

func writeDecoded(w io.Writer, f File, encodingName string, held *resources) error {
	c, err := lookupCharset(encodingName)
	if err != nil {
		return err
	}
	if c.isUTF8() {
		c.Encoding = encoding.Nop
	}
	if f, err = gunzip(f, New, held); err != nil {
		return err
	}
	_, err = io.Copy(w, transform.NewReader(f.from(0), unicode.BOMOverride(c.NewDecoder())))
	return err
}
