package report

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"
)

var hunkColors = map[byte]string{'+': green, '-': red, '@': cyan}

// WriteHunks copies the hunks of a patch for one file, with its text escaped.
func WriteHunks(w io.Writer, patch io.Reader, color bool) error {
	lines, started := bufio.NewReader(patch), false
	for {
		line, err := lines.ReadString('\n')
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if started = started || strings.HasPrefix(line, "@@"); started {
			text := painter(color).append(nil, hunkColors[line[0]], showLine(line))
			if _, err := w.Write(append(text, '\n')); err != nil {
				return err
			}
		}
	}
}

// showLine escapes every byte beyond ASCII in a line that is not UTF-8, where the stray valid sequences would be nonsense.
func showLine(line string) string {
	line = strings.TrimRight(line, "\r\n")
	if utf8.ValidString(line) {
		return Escape(line)
	}
	var ascii []byte
	for _, b := range []byte(line) {
		if b < utf8.RuneSelf {
			ascii = append(ascii, b)
		} else {
			ascii = fmt.Appendf(ascii, `\x%02x`, b)
		}
	}
	return Escape(string(ascii))
}
