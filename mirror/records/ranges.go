package records

import "github.com/datamirror/datamirror/mirror/parallel"

const rangeSize = 8192

func rangeCount(n int) int { return (n + rangeSize - 1) / rangeSize }

// overRanges covers 0 to n with ranges of rangeSize, on all cores.
func overRanges(n int, run func(from, to int)) {
	parallel.Each(rangeCount(n), func(i int) { run(i*rangeSize, min((i+1)*rangeSize, n)) })
}
