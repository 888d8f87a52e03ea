package message

import (
	"reflect"
	"testing"

	"github.com/datamirror/datamirror/gitstore"
)

var sampleReceipt = &Receipt{Kept: []gitstore.ID{{5}}, Rewrites: []Rewrite{
	{gitstore.ID{1}, gitstore.ID{2}, "gpgsig a\n b\n", []PurgedFile{{"売上/ a\nKept b.csv", 0o100755, gitstore.ID{5}}}},
	{gitstore.ID{3}, gitstore.ID{4}, "", []PurgedFile{{Path: "売上/ a\nKept b.csv"}}},
}}

func TestReceiptReadsBackAndIsNoSync(t *testing.T) {
	text := sampleReceipt.String()
	read, err := ParseReceipt(text)
	if _, isSync := ParseTrailers(text); err != nil || isSync || !IsReceipt(text) || !reflect.DeepEqual(read, sampleReceipt) {
		t.Fatalf("%v: %+v\n%s", err, read, text)
	}
}

func FuzzReceipt(f *testing.F) {
	f.Add(sampleReceipt.String())
	f.Fuzz(func(t *testing.T, text string) {
		first, err := ParseReceipt(text)
		if err != nil {
			return
		}
		if again, err := ParseReceipt(first.String()); err != nil || !reflect.DeepEqual(again, first) {
			t.Fatalf("%+v came back as %+v: %v", first, again, err)
		}
	})
}
