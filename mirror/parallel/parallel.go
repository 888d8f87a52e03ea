// Package parallel runs numbered tasks on a fixed set of goroutines. Unlike errgroup it starts
// no goroutine for each task, and it hands a panic to the caller, so that disk.Guard covers the tasks too.
package parallel

import (
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// Try starts the tasks in order on all cores, until one fails. It returns the error of the lowest that did.
func Try(tasks int, run func(task int) error) error { return try(runtime.GOMAXPROCS(0), tasks, run) }

// Each is Try for tasks that cannot fail.
func Each(tasks int, run func(task int)) { EachOn(runtime.GOMAXPROCS(0), tasks, run) }

// EachOn is Each for tasks that wait more than they compute.
func EachOn(workers, tasks int, run func(task int)) {
	_ = try(workers, tasks, func(task int) error { run(task); return nil })
}

func try(workers, tasks int, run func(task int) error) error {
	if tasks == 1 {
		return run(0)
	}
	var (
		next     atomic.Int64
		running  sync.WaitGroup
		mu       sync.Mutex
		panicked any
		failure  error
		failed   = tasks
	)
	for range min(tasks, workers) {
		running.Go(func() {
			var task int
			var err error
			debug.SetPanicOnFault(true)
			defer func() {
				next.Store(int64(tasks))
				mu.Lock()
				defer mu.Unlock()
				if cause := recover(); cause != nil {
					panicked = cause
				} else if err != nil && task < failed {
					failure, failed = err, task
				}
			}()
			for err == nil {
				if task = int(next.Add(1)) - 1; task >= tasks {
					return
				}
				err = run(task)
			}
		})
	}
	running.Wait()
	if panicked != nil {
		panic(panicked)
	}
	return failure
}
