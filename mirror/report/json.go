package report

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
)

// AppendJSON adds UTF-8 text as a JSON string, with no character that a terminal would obey.
func AppendJSON[T string | []byte](out []byte, text T) []byte {
	return append(appendEscaped(append(out, '"'), text), '"')
}

// c1Lead starts the UTF-8 of the C1 control characters, which terminals obey too.
const c1Lead = 0xc2

var jsonSpecial = func() (special [256]bool) {
	for b := range special {
		special[b] = b < ' ' || b == '"' || b == '\\' || b == 0x7f || b == c1Lead
	}
	return special
}()

func appendEscaped[T string | []byte](out []byte, text T) []byte {
	done := 0
	for i := 0; i < len(text); i++ {
		b := text[i]
		if !jsonSpecial[b] || b == c1Lead && (i+1 == len(text) || text[i+1] >= 0xa0) {
			continue
		}
		out = append(out, text[done:i]...)
		switch b {
		case '"', '\\':
			out = append(out, '\\', b)
		case '\n':
			out = append(out, `\n`...)
		case c1Lead:
			i++
			out = fmt.Appendf(out, `\u%04x`, text[i])
		default:
			out = fmt.Appendf(out, `\u%04x`, b)
		}
		done = i + 1
	}
	return append(out, text[done:]...)
}

// isPlainJSON reports whether text has the given number of quotes and no other special byte.
func isPlainJSON(text []byte, quotes int) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	var controls uint64
	rest := text
	for ; len(rest) >= 8; rest = rest[8:] {
		word := binary.LittleEndian.Uint64(rest)
		controls |= (word - ones*' ') &^ word // a top bit is set if a byte is below a space
	}
	for _, b := range rest {
		if b < ' ' {
			return false
		}
	}
	return controls&tops == 0 && bytes.Count(text, []byte{'"'}) == quotes &&
		bytes.IndexByte(text, '\\') < 0 && bytes.IndexByte(text, 0x7f) < 0 && bytes.IndexByte(text, c1Lead) < 0
}

// NewJSONEncoder returns an encoder that leaves <, > and & as they are.
func NewJSONEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}
