package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
)

const (
	dataset       = "prices"
	sharesInSmall = 44
	sharesInLarge = 4000
)

// A delivery names the files that changed on one day.
type delivery struct{ updated, deleted []string }

func (d delivery) paths() []string { return slices.Concat(d.updated, d.deleted) }

// A vendor makes one day's changes in the dataset's folder, and names them from
// there. It is called for the days in order, and day 0 brings the whole dataset.
type vendor func(dir string, day int) (delivery, error)

func tableName(i int) string { return fmt.Sprintf("%d.csv", firstCode+i) }

func sequence(from, count int) []int {
	numbers := make([]int, count)
	for i := range numbers {
		numbers[i] = from + i
	}
	return numbers
}

// deliver updates the chosen files, on all cores.
func deliver(dir string, chosen []int, name func(int) string, update func(i int, path string) error) (delivery, error) {
	var d delivery
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, i := range chosen {
		d.updated = append(d.updated, name(i))
		group.Go(func() error { return update(i, filepath.Join(dir, name(i))) })
	}
	return d, group.Wait()
}

func (b *bench) random(day, file int) *rand.Rand {
	return rand.New(rand.NewPCG(b.seed, uint64(day)<<32+uint64(file)))
}

// A choice picks the files that change on a day.
type choice func(random *rand.Rand, files, day int) []int

func sameTenth(random *rand.Rand, files, _ int) []int { return nextTenth(random, files, 0) }

func nextTenth(_ *rand.Rand, files, day int) (chosen []int) {
	for i := day % min(10, files); i < files; i += 10 {
		chosen = append(chosen, i)
	}
	return chosen
}

func anyTwenty(random *rand.Rand, files, _ int) []int { return random.Perm(files)[:min(20, files)] }

// smallFiles has files of a few shares each. The chosen ones gain a row.
func smallFiles(count int, choose choice) func(*bench) vendor {
	return func(b *bench) vendor {
		tables := make([]table, b.scaled(count))
		return func(dir string, day int) (delivery, error) {
			if day > 0 {
				return deliver(dir, choose(b.random(day, 0), len(tables), day), tableName, func(i int, path string) error {
					return tables[i].grow(path, 1)
				})
			}
			return deliver(dir, sequence(0, len(tables)), tableName, func(i int, path string) error {
				tables[i] = table{seed: b.seed, code: i * sharesInSmall, codes: sharesInSmall, rows: smallRows}
				return tables[i].write(path)
			})
		}
	}
}

// An edit is what happens to a large table in a day.
type edit func(b *bench, t *table, path string, random *rand.Rand) error

func revise(b *bench, t *table, path string, random *rand.Rand) error {
	t.reviseRows(random, t.rows/1000)
	t.rows += b.scaled(sharesInLarge)
	return t.write(path)
}

// patch is revise for files too large, or days too many, to write out each time.
// The revised rows keep their length.
func patch(added int) edit {
	return func(b *bench, t *table, path string, random *rand.Rand) error {
		if err := patchRows(path, random, t.rows/1000); err != nil {
			return err
		}
		return t.grow(path, b.scaled(added))
	}
}

func resort(_ *bench, t *table, path string, random *rand.Rand) error {
	t.order = random.Perm(t.rows)
	return t.write(path)
}

func reviseAll(_ *bench, t *table, path string, _ *rand.Rand) error {
	t.revision++
	return t.write(path)
}

// largeFiles has files of 4,000 shares each. The first half are edited daily.
func largeFiles(count, rows int, daily edit) func(*bench) vendor {
	return func(b *bench) vendor {
		tables := make([]table, count)
		return func(dir string, day int) (delivery, error) {
			if day > 0 && daily != nil {
				return deliver(dir, sequence(0, (count+1)/2), tableName, func(i int, path string) error {
					return daily(b, &tables[i], path, b.random(day, i))
				})
			}
			return deliver(dir, sequence(0, count), tableName, func(i int, path string) error {
				tables[i] = table{seed: b.seed, code: i * sharesInLarge, codes: sharesInLarge, rows: b.scaled(rows)}
				return tables[i].write(path)
			})
		}
	}
}

// randomFiles has files that neither deflate nor deltify. Half are replaced daily.
func randomFiles(count, size int) func(*bench) vendor {
	name := func(i int) string { return fmt.Sprintf("%d.bin", i) }
	return func(b *bench) vendor {
		return func(dir string, day int) (delivery, error) {
			return deliver(dir, sequence(0, count/min(day+1, 2)), name, func(i int, path string) error {
				var seed [32]byte
				copy(seed[:], fmt.Sprint(b.seed, day, i))
				content := make([]byte, b.scaled(size))
				if _, err := io.ReadFull(rand.NewChaCha8(seed), content); err != nil {
					return err
				}
				return os.WriteFile(path, content, 0o644)
			})
		}
	}
}

// withRecall adds a small file that is withdrawn on day 2, for purge to remove.
func withRecall(newVendor func(*bench) vendor) func(*bench) vendor {
	const name = "recalled.csv"
	return func(b *bench) vendor {
		next := newVendor(b)
		return func(dir string, day int) (delivery, error) {
			d, err := next(dir, day)
			switch {
			case err == nil && day == 0:
				d.updated = append(d.updated, name)
				err = (&table{seed: b.seed + 1, codes: 1, rows: smallRows}).write(filepath.Join(dir, name))
			case err == nil && day == 2:
				d.deleted = append(d.deleted, name)
				err = os.Remove(filepath.Join(dir, name))
			}
			return d, err
		}
	}
}
