package parallel

import (
	"fmt"
	"slices"
	"testing"
)

func TestEachTaskRunsOnce(t *testing.T) {
	for _, tasks := range []int{0, 1, 2, 1000} {
		runs := make([]int, tasks)
		EachOn(7, tasks, func(task int) { runs[task]++ })
		if !slices.Equal(runs, slices.Repeat([]int{1}, tasks)) {
			t.Errorf("%d tasks ran %v times", tasks, runs)
		}
	}
}

func TestTheLowestFailureWins(t *testing.T) {
	for range 100 {
		err := try(8, 1000, func(task int) error {
			if task < 500 {
				return nil
			}
			return fmt.Errorf("task %d", task)
		})
		if fmt.Sprint(err) != "task 500" {
			t.Fatal(err)
		}
	}
}

func TestAPanicReachesTheCaller(t *testing.T) {
	defer func() {
		if cause := recover(); cause != "broken" {
			t.Errorf("recovered %v", cause)
		}
	}()
	Each(10, func(int) { panic("broken") })
}
