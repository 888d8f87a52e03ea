package disk

import (
	"os"
	"syscall"
)

func changeTime(sys *syscall.Stat_t) syscall.Timespec { return sys.Ctimespec }

func startWriteback(*os.File, int64, int64) {}

// BootID changes whenever the machine starts.
func BootID() string {
	id, _ := syscall.Sysctl("kern.bootsessionuuid")
	return id
}

func install(from, to string, _ bool) error { return os.Rename(from, to) }
