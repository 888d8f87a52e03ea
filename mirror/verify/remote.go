package verify

import (
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/hint"
	"github.com/datamirror/datamirror/mirror/message"
)

func (v *verifier) checkRemote() error {
	if v.Connect == nil {
		v.skip(v.NoRemote)
		return nil
	}
	source, err := v.Connect(v.ctx)
	if err != nil {
		return err
	}
	defer source.Close()
	comparison, err := v.Compare(v.ctx, source, v.Deep, v.Now)
	if err != nil {
		return err
	}
	for _, difference := range comparison.Differences {
		v.noteDifference(difference)
	}
	for _, path := range comparison.Unchecked {
		v.find("unchecked", path.Path, path.Detail, "verify again; if access stays denied, ask the vendor or leave the path out with exclude")
	}
	switch files := hint.Count(comparison.Files, "file"); {
	case v.Deep:
		v.done("%s by their bytes (%s downloaded)", files, humanize.Bytes(uint64(comparison.BytesDownloaded)))
	case comparison.BySize > 0:
		v.done("%s, %s of them by size and time alone, as the remote has no checksum; --deep compares bytes", files, humanize.Comma(int64(comparison.BySize)))
	default:
		v.done("%s by size and checksum", files)
	}
	return nil
}

func (v *verifier) noteDifference(d mirror.Difference) {
	const full = "run `datamirror sync --full`"
	switch {
	case d.Announced:
		v.Waiting = append(v.Waiting, Change{d.Path, string(d.Status)})
	case d.Reason == message.Deselected:
		v.find("deselected", d.Path, "include and exclude no longer select it", "run `datamirror sync`")
	case d.Status == message.Deleted:
		v.find("deleted", d.Path, "it is gone from the remote, and no due log says so", full+"; if that holds the removal, check the remote and add --allow-deletes")
	case d.Hidden:
		v.find("changed", d.Path, "the remote has other bytes under the same size and time", "delete .git/datamirror/cache, and run `datamirror sync`")
	default:
		v.find(string(d.Status), d.Path, fmt.Sprintf("it was %s at the remote, and no due log says so", d.Status), full)
	}
}
