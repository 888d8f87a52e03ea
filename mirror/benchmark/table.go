package main

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"strconv"
	"time"
)

const (
	header    = "code,date,name,market,sector,open,high,low,close,volume,turnover,currency,status\n"
	firstCode = 100_000
)

var (
	brands  = []string{"Asahi", "Chuo", "Daiwa", "Fuji", "Hokuto", "Kanto", "Meiwa", "Nikko", "Sanyo", "Taiyo", "Toyo"}
	trades  = []string{"Steel", "Foods", "Bank", "Rail", "Paper", "Motor", "Gas"}
	markets = []string{"Prime", "Standard", "Growth"}
	sectors = []string{"鉄鋼", "食料品", "銀行業", "陸運業", "機械", "化学", "小売業"}

	// dates spares formatting one for each row. It lasts for a table of 16 GB.
	dates = func() (all [40_000]string) {
		for i := range all {
			all[i] = time.Date(2000, 1, 1+i, 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		}
		return all
	}()
)

// A table is a CSV of daily share prices, keyed by code and date. A row is about
// 100 bytes, deflates about 3:1, and follows from the seed, its number and its
// revision, so no content is held in memory.
type table struct {
	seed        uint64
	code, codes int // the first share, and how many there are
	rows        int
	revisions   map[int]int // of single rows
	revision    int         // of all rows
	order       []int       // nil for date order
}

func (t *table) appendRow(line []byte, row int) []byte {
	code := t.code + row%t.codes
	var random rand.PCG
	random.Seed(t.seed<<32+uint64(code), uint64(row/t.codes)*0x9e3779b97f4a7c15)
	bits := random.Uint64()
	draw := func(n int) int {
		value := int(bits % uint64(n))
		bits /= uint64(n)
		return value
	}
	revision := t.revision + t.revisions[row]
	low := 500 + code*7919%9000 + draw(200)
	spread := 1 + draw(90)
	open, closing := low+draw(spread), low+draw(spread)+revision
	volume := 1 + (draw(9000)+revision*997)%9000

	line = strconv.AppendInt(line, int64(firstCode+code), 10)
	for _, text := range [...]string{
		",", dates[row/t.codes], ",", brands[code%len(brands)], " ", trades[code%len(trades)],
		",", markets[code%len(markets)], ",", sectors[code%len(sectors)],
	} {
		line = append(line, text...)
	}
	for _, number := range [...]int{open, low + spread, low, closing, volume * 100, volume * closing * 100} {
		line = strconv.AppendInt(append(line, ','), int64(number), 10)
	}
	return append(line, ",JPY,confirmed\n"...)
}

// write replaces the file with the whole table.
func (t *table) write(path string) error { return t.writeFrom(0, path, os.O_TRUNC) }

// grow adds rows to the table and its file.
func (t *table) grow(path string, rows int) error {
	t.rows += rows
	return t.writeFrom(t.rows-rows, path, os.O_APPEND)
}

func (t *table) writeFrom(first int, path string, mode int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|mode, 0o644)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, min(1<<20, 128*(t.rows-first+1)))
	var line []byte
	if first == 0 {
		_, err = out.WriteString(header)
	}
	for i := first; i < t.rows && err == nil; i++ {
		row := i
		if t.order != nil {
			row = t.order[i]
		}
		line = t.appendRow(line[:0], row)
		_, err = out.Write(line)
	}
	return errors.Join(err, out.Flush(), file.Close())
}

// reviseRows changes the close, volume and turnover of count different rows.
func (t *table) reviseRows(random *rand.Rand, count int) {
	if t.revisions == nil {
		t.revisions = map[int]int{}
	}
	for i := range count {
		from, to := i*t.rows/count, (i+1)*t.rows/count
		t.revisions[from+random.IntN(to-from)]++
	}
}

// patchRows changes the turnover of about count rows in the file itself, which
// is far quicker than writing it again. The table can only grow after that.
func patchRows(path string, random *rand.Rand, count int) error {
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekEnd)
	window := make([]byte, 256)
	for ; count > 0 && err == nil; count-- {
		offset := random.Int64N(size - int64(len(window)))
		if _, err = file.ReadAt(window, offset); err == nil {
			digit := bytes.Index(window[1:], []byte("00,JPY")) // the one before the match
			_, err = file.WriteAt([]byte{'0' + (window[digit]-'0'+1)%10}, offset+int64(digit))
		}
	}
	return errors.Join(err, file.Close())
}
