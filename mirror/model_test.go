package mirror_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"testing"
	"time"

	"github.com/datamirror/datamirror/mirror"
	"github.com/datamirror/datamirror/mirror/enginetest"
)

var seeds = flag.Uint64("seeds", 12, "how many random vendors to play")

func TestMain(m *testing.M) {
	mirror.FirstRetryPause = time.Microsecond
	os.Exit(m.Run())
}

var errOutage = errors.New("the remote is having a bad day")

func TestRandomVendor(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := enginetest.NewSite(t)
			s.Folder.Checksums = seed%2 == 0
			random := rand.New(rand.NewPCG(seed, 1))
			s.PlayModel(seed, 80, func(share float64) {
				s.Folder.Before = func(string, string) error {
					if random.Float64() < share {
						return errOutage
					}
					return nil
				}
			})
		})
	}
}
