package records

import (
	"cmp"
	"errors"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
)

// inParallel starts the tasks in order on all cores, and returns the error of
// the first that failed. A panic is raised again in the caller.
func inParallel(tasks int, run func(task int) error) error {
	if tasks == 1 {
		return run(0)
	}
	var (
		next     atomic.Int64
		workers  sync.WaitGroup
		panicked atomic.Pointer[any]
		errs     = make([]error, tasks)
	)
	for range min(tasks, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			debug.SetPanicOnFault(true)
			defer func() {
				if p := recover(); p != nil {
					panicked.Store(&p)
				}
			}()
			for task := int(next.Add(1)) - 1; task < tasks; task = int(next.Add(1)) - 1 {
				if errs[task] = run(task); errs[task] != nil {
					next.Store(int64(tasks))
				}
			}
		})
	}
	workers.Wait()
	if p := panicked.Load(); p != nil {
		panic(*p)
	}
	return cmp.Or(errs...)
}

func eachInParallel(tasks int, run func(task int)) {
	_ = inParallel(tasks, func(task int) error { run(task); return nil })
}

const rangeSize = 8192

func rangeCount(n int) int { return (n + rangeSize - 1) / rangeSize }

// overRanges covers 0 to n with ranges of rangeSize, on all cores.
func overRanges(n int, run func(from, to int)) {
	eachInParallel(rangeCount(n), func(i int) { run(i*rangeSize, min((i+1)*rangeSize, n)) })
}

// guarded turns the memory fault from a mapped file that shrank into an error.
func guarded(run func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch p := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = errChangedUnderfoot
		default:
			panic(p)
		}
	}()
	return run()
}

var errChangedUnderfoot = errors.New("a file changed while it was being read")
