package disk

import (
	"os"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

func changeTime(sys *syscall.Stat_t) syscall.Timespec { return sys.Ctim }

func startWriteback(file *os.File, off, length int64) {
	_ = unix.SyncFileRange(int(file.Fd()), off, length, unix.SYNC_FILE_RANGE_WRITE) // only a head start
}

// BootID changes whenever the machine starts.
func BootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
