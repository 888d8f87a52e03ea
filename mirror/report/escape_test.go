package report

import "testing"

func TestEscape(t *testing.T) {
	for text, want := range map[string]string{
		"売上　é \\ \ufffd": "売上　é \\ \ufffd",
		"a\x1b[2J\r\n":   `a\x1b[2J\r\n`,
		"\u009b\u202e":   `\u009b\u202e`,
		"\x9b":           `\x9b`,
	} {
		if got := Escape(text); got != want {
			t.Errorf("Escape(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestWidth(t *testing.T) {
	for text, want := range map[string]int{"abc": 3, "東京": 4, "ｶﾌﾞ": 3, "e\u0301": 1, "Ａ": 2} {
		if got := Width(text); got != want {
			t.Errorf("Width(%q) = %d, want %d", text, got, want)
		}
	}
}
