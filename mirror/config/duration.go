package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Duration is a length of time, written like "90s", "36h", "7d", "2w", "1mo" or "1y".
// "0" and "never" are zero.
type Duration time.Duration

// Months and years take their longest length, so that "1mo" is never late in a long month.
var longUnits = map[string]time.Duration{"d": day, "w": 7 * day, "mo": 31 * day, "y": 366 * day}

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	s := string(text)
	if s == "never" {
		s = "0"
	}
	for suffix, unit := range longUnits {
		number, found := strings.CutSuffix(s, suffix)
		if n, err := strconv.ParseFloat(number, 64); found && err == nil && n >= 0 && n*float64(unit) < 1<<63 {
			*d = Duration(n * float64(unit))
			return nil
		}
	}
	parsed, err := time.ParseDuration(s)
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%q is not a length of time such as "90s", "36h", "7d", "1mo" or "1y"`, text)
	}
	*d = Duration(parsed)
	return nil
}

func (d Duration) String() string {
	if whole := time.Duration(d); whole > 0 && whole%day == 0 {
		return fmt.Sprintf("%dd", whole/day)
	}
	return time.Duration(d).String()
}
