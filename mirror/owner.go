package mirror

import (
	"fmt"
	"os"
	"os/user"

	"github.com/datamirror/datamirror/gitstore/disk"
	"github.com/datamirror/datamirror/mirror/hint"
)

// checkOwner keeps root from leaving files that the mirror's own user cannot read or
// replace. One run by hand would otherwise break every scheduled sync after it.
func (m *Mirror) checkOwner() error {
	info, err := os.Stat(m.Repo.GitDir)
	if err != nil || os.Geteuid() != 0 || disk.StatOf(info).UID == 0 {
		return err
	}
	// Some mounts give root's files to another user, and then all is well.
	probe, err := os.CreateTemp(m.Repo.GitDir, "datamirror-probe-")
	if err != nil {
		return err
	}
	defer os.Remove(probe.Name())
	defer probe.Close()
	if created, err := probe.Stat(); err != nil || disk.StatOf(created).UID != 0 {
		return err
	}
	owner := fmt.Sprint("#", disk.StatOf(info).UID)
	if known, err := user.LookupId(owner[1:]); err == nil {
		owner = known.Username
	}
	return hint.Usage(hint.With(fmt.Errorf("%s belongs to the user %s, who could not change the files that root would leave there", m.Repo.WorkDir, owner),
		"run it as that user: sudo -u %s datamirror ...", hint.ShellWord(owner)))
}
