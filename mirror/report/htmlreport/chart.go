package htmlreport

import "github.com/datamirror/datamirror/mirror/report"

// chart is a stacked bar for each day.
type chart struct {
	Bars []bar
	Peak int64
}

type bar struct {
	report.DayCounts
	Labelled bool
	peak     int64
}

func newChart(days []report.DayCounts) *chart {
	if len(days) == 0 {
		return nil
	}
	const maxLabels = 8
	c := &chart{}
	for _, day := range days {
		c.Peak = max(c.Peak, report.Listed(day.Counts))
	}
	step := (len(days) + maxLabels - 1) / maxLabels
	for i, day := range days {
		c.Bars = append(c.Bars, bar{day, i%step == 0, max(c.Peak, 1)})
	}
	return c
}

// Percent is the height of a part of the bar.
func (b bar) Percent(count int64) float64 { return float64(10000*count/b.peak) / 100 }
