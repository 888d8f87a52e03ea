package gitstore

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// inParallel calls do for each number below count, on every core.
func inParallel(count int, do func(i int)) { withWorkers(runtime.GOMAXPROCS(0), count, do) }

func withWorkers(workers, count int, do func(i int)) {
	var next atomic.Int64
	var running sync.WaitGroup
	for range min(count, workers) {
		running.Go(func() {
			for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	running.Wait()
}
