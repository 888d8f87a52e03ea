package main

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// tuneCollector lets the heap grow by a fixed amount between collections, or by a third if that is
// more. Go's doubling collects all the time while a sync keeps little, since the storage SDKs
// make much garbage; and it wastes hundreds of megabytes once a sync of many files keeps a lot.
func tuneCollector() {
	const headroom = 80 << 20
	if os.Getenv("GOGC") != "" {
		return
	}
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for tick, percent := time.Tick(50*time.Millisecond), 0; ; <-tick {
		metrics.Read(live)
		// Setting it stops the world, so small changes are left out.
		if wanted := int(max(100*headroom/max(live[0].Value.Uint64(), 8<<20), 33)); wanted < percent*9/10 || wanted > percent*11/10 {
			percent = wanted
			debug.SetGCPercent(percent)
		}
	}
}
