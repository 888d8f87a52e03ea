package archive

import "time"

// Moment is a day or a time that a user typed.
type Moment struct {
	// Time is the time, or the last second of the day.
	Time  time.Time
	IsDay bool
}

// ParseMoment reads 2026-05-28, 20260528, 2026-05-28T09:00 (with or without seconds) or RFC 3339.
func ParseMoment(text string, zone *time.Location) (Moment, bool) {
	for _, layout := range []string{time.DateOnly, "20060102"} {
		if day, err := time.ParseInLocation(layout, text, zone); err == nil {
			return Moment{day.AddDate(0, 0, 1).Add(-time.Second), true}, true
		}
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04Z07:00", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, "2006-01-02 15:04"} {
		if at, err := time.ParseInLocation(layout, text, zone); err == nil {
			return Moment{Time: at}, true
		}
	}
	return Moment{}, false
}
