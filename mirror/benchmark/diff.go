package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
)

type counts struct{ added, removed, changed int }

func (c counts) String() string {
	return fmt.Sprintf("%d added, %d removed, %d changed", c.added, c.removed, c.changed)
}

// diffShapes times diff --no-index. Everyone writes the differing records to a file.
func diffShapes(ctx context.Context, b *bench) error {
	old := table{seed: b.seed, codes: sharesInLarge, rows: b.scaled(largeRows)}
	if err := old.write(b.path("old.csv")); err != nil {
		return err
	}
	for _, s := range []struct {
		work     string
		revised  int
		shuffled bool
		target   float64
	}{
		{"0.1% revised", old.rows / 1000, false, 4},
		{"0.1% revised, rows shuffled", old.rows / 1000, true, 3},
		{"half revised", old.rows / 2, false, 2},
	} {
		next := old
		next.reviseRows(b.random(1, 0), s.revised)
		if s.shuffled {
			next.order = b.random(1, 1).Perm(next.rows)
		}
		if err := next.write(b.path("new.csv")); err != nil {
			return err
		}
		peer, err := b.diffByPeers(ctx, s.revised)
		b.check(s.work+", peers", err)
		for _, format := range []string{"csv", "jsonl"} {
			work := s.work + ", as " + format
			if ours, err := b.diffByUs(ctx, format, s.revised); b.check(work, err) {
				race(work, ours, peer, s.target).print()
			}
		}
	}
	return nil
}

// repeatDiff times a command that compares old.csv with new.csv and writes "out".
func (b *bench) repeatDiff(ctx context.Context, args ...string) (cost, error) {
	return b.repeat(ctx, command{args: args, dir: b.work, output: b.path("out")})
}

func (b *bench) diffByUs(ctx context.Context, format string, revised int) (cost, error) {
	spent, err := b.repeatDiff(ctx, "datamirror", "diff", "--no-index", "old.csv", "new.csv", "--key", "code,date", "--format", format, "--output", "out")
	if err != nil {
		return spent, err
	}
	if format == "csv" {
		rows, err := countRows(b.path("out"))
		if err == nil && rows < revised {
			err = fmt.Errorf("wrote %d rows for %d changes", rows, revised)
		}
		return spent, err
	}
	got, err := countOps(b.path("out"))
	if want := (counts{changed: revised}); err == nil && got != want {
		err = fmt.Errorf("found %v, want %v", got, want)
	}
	return spent, err
}

func (b *bench) diffByPeers(ctx context.Context, revised int) (rival, error) {
	if b.noPeers {
		return rival{}, nil
	}
	var rivals []rival
	var errs []error
	for _, peer := range []struct {
		name        string
		rowsAChange int
		args        []string
	}{
		{"qsv diff", 2, []string{"qsv", "diff", "--key", "0,1", "--output", "out", "old.csv", "new.csv"}},
		{"DuckDB", 1, []string{"duckdb", "-c", duckDBQuery()}},
	} {
		spent, err := b.repeatDiff(ctx, peer.args...)
		rows, countErr := countRows(b.path("out"))
		if err = errors.Join(err, countErr); err == nil && rows != revised*peer.rowsAChange {
			err = fmt.Errorf("%s wrote %d rows for %d changes", peer.name, rows, revised)
		}
		if errs = append(errs, err); err == nil {
			rivals = append(rivals, rival{name: peer.name, cost: spent})
		}
	}
	return fastest(rivals), errors.Join(errs...)
}

// duckDBQuery joins the versions by key. It is told the columns, so it need not sniff them.
func duckDBQuery() string {
	var types, differences []string
	for i, name := range strings.Split(strings.TrimSpace(header), ",") {
		types = append(types, fmt.Sprintf("'%s': 'VARCHAR'", name))
		if i >= 2 {
			differences = append(differences, fmt.Sprintf("o.%[1]q IS DISTINCT FROM n.%[1]q", name))
		}
	}
	return fmt.Sprintf(`SET preserve_insertion_order = false;
		COPY (FROM read_csv('old.csv', %[1]s) o FULL JOIN read_csv('new.csv', %[1]s) n USING (code, date) WHERE %[2]s) TO 'out' (FORMAT csv)`,
		"header = true, auto_detect = false, columns = {"+strings.Join(types, ", ")+"}", strings.Join(differences, " OR "))
}

// countRows counts the lines below a CSV's header.
func countRows(path string) (int, error) {
	content, err := os.ReadFile(path)
	return bytes.Count(content, []byte("\n")) - 1, err
}

// opField spares decoding each line: no generated cell holds a quote.
var opField = regexp.MustCompile(`"op": ?"(\w+)"`)

// countOps counts the records in a diff in JSON Lines.
func countOps(path string) (counts, error) {
	file, err := os.Open(path)
	if err != nil {
		return counts{}, err
	}
	defer file.Close()
	ops := map[string]int{}
	scanner := bufio.NewScanner(file)
	for scanner.Scan() {
		if match := opField.FindSubmatch(scanner.Bytes()); match != nil {
			ops[string(match[1])]++
		}
	}
	return counts{ops["add"], ops["remove"], ops["change"]}, scanner.Err()
}
