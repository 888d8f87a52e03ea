package main

import (
	"testing"

	"github.com/datamirror/datamirror/gitstore/gittest"
	"github.com/datamirror/datamirror/mirror/mirrortest"
)

func TestRealHistoriesReplayByteForByte(t *testing.T) {
	for _, history := range mirrortest.Histories {
		t.Run(history, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, "")
			s.Replay(history, func(string) {
				s.run("sync")
				s.CheckMirror(s.repository)
			})
			gittest.IndexPacks(t, s.repository)
		})
	}
}
