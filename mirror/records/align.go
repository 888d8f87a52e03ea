package records

import "bytes"

// dropAligned leaves out identical records that come in the same order, which
// needs no hashing. It gives up once looking costs more than it finds, as in a re-sorted table.
func dropAligned(versions [2]rows) [2]rows {
	const reach, startingCredit, creditPerMatch = 64, 16 << 10, 4
	old, current := versions[Old], versions[New]
	var oldRest, newRest []span
	i, j := 0, 0
	same := func(skipOld, skipNew int) bool {
		return i+skipOld < old.len() && j+skipNew < current.len() && bytes.Equal(old.at(i+skipOld), current.at(j+skipNew))
	}
	for credit := startingCredit; credit > 0 && i < old.len() && j < current.len(); {
		if same(0, 0) {
			i, j, credit = i+1, j+1, credit+creditPerMatch
			continue
		}
		// A few records were revised, removed or inserted.
		skipOld, skipNew := 1, 1
		for n := 1; n <= reach; n, credit = n+1, credit-1 {
			if same(n, n) {
				skipOld, skipNew = n, n
			} else if same(n, 0) {
				skipOld, skipNew = n, 0
			} else if same(0, n) {
				skipOld, skipNew = 0, n
			} else {
				continue
			}
			break
		}
		oldRest, newRest = append(oldRest, old.spans[i:i+skipOld]...), append(newRest, current.spans[j:j+skipNew]...)
		i, j = i+skipOld, j+skipNew
	}
	if i < startingCredit {
		return versions // not worth a copy
	}
	old.spans, current.spans = append(oldRest, old.spans[i:]...), append(newRest, current.spans[j:]...)
	return [2]rows{old, current}
}
