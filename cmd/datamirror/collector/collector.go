// Package collector paces the garbage collector, unless GOGC is set. Import it for that effect.
// It is a package of its own so that it starts before rclone's backends: collecting while they
// register frees little, and takes a fifth of the start-up.
package collector

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const headroom, smallestHeap = 80 << 20, 8 << 20

func init() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percentFor(0))
		go pace()
	}
}

// percentFor lets the heap grow by a fixed amount between collections, or by a third if that is
// more. Go's doubling collects all the time while a sync keeps little, since the storage SDKs
// make much garbage; and it wastes hundreds of megabytes once a sync of many files keeps a lot.
func percentFor(liveBytes uint64) int { return int(max(100*headroom/max(liveBytes, smallestHeap), 33)) }

func pace() {
	live, percent := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, percentFor(0)
	for range time.Tick(50 * time.Millisecond) {
		metrics.Read(live)
		// Setting it stops the world, so small changes are left out.
		if wanted := percentFor(live[0].Value.Uint64()); wanted < percent*9/10 || wanted > percent*11/10 {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}
