// Package calendar reads, writes and counts dates and times: their usual spellings,
// patterns in Java's letters, units and zones. Nothing in it depends on the host.
//
// A wall clock is a count of microseconds since 1970, as if the clock were in UTC.
// Errors do not quote the text that was read: they are worded to follow it.
package calendar

import (
	"errors"
	"fmt"
	"time"
)

const (
	perSecond = 1_000_000
	perDay    = 24 * 60 * 60 * perSecond
)

// Form says how much of a time is known.
type Form uint8

// The forms.
const (
	Date    Form = iota // a day
	Wall                // a day and a time of day
	Instant             // those and their offset from UTC
)

// A Time is a time as it was written.
type Time struct {
	Wall   int64
	Offset int // seconds east of UTC, of an Instant
	Form   Form
}

// Micros returns the microseconds since 1970. A time with no offset is in UTC.
func (t Time) Micros() int64 { return t.Wall - int64(t.Offset)*perSecond }

// Clock returns the wall clock, for reading its parts.
func (t Time) Clock() time.Time { return time.UnixMicro(t.Wall).UTC() }

// fields are the parts of a time that were found in a text.
type fields struct {
	year, month, day             int
	hour, minute, second, micros int
	weekday                      int // 1 for Sunday, 0 if not written
	half                         int // 1 for AM, 2 for PM, 0 if not written
	hasClock, hasOffset          bool
	east                         int    // the offset, in seconds
	zone                         string // a name or an abbreviation
}

// resolve checks the fields and makes a time of them. The zone, if not nil, says
// what an abbreviation means.
func (f *fields) resolve(zone *Zone) (Time, error) {
	switch {
	case f.year < 1:
		return Time{}, errors.New("is an impossible date: there is no year 0; make it null with NULLIF")
	case f.month < 1 || f.month > 12:
		return Time{}, fmt.Errorf("is an impossible date: there is no month %d; correct it, or give a pattern", f.month)
	case f.day < 1 || f.day > 28 && f.day > daysIn(f.year, f.month):
		return Time{}, fmt.Errorf("is an impossible date: %s %d has no day %d; correct it, or use IFERROR", time.Month(f.month), f.year, f.day)
	case f.hour > 23 && (f.hour > 24 || f.minute+f.second+f.micros+f.half > 0), f.minute > 59, f.second > 59,
		f.half == 1 && f.hour > 12, f.half == 2 && f.hour == 0:
		return Time{}, errors.New("has an impossible time of day; correct it, or use IFERROR")
	}
	t := Time{Wall: midnight(f.year, f.month, f.day), Offset: f.east}
	if f.weekday != 0 && f.weekday != int(t.Clock().Weekday())+1 {
		return Time{}, fmt.Errorf("names the wrong day of the week: that date is a %s", t.Clock().Weekday())
	}
	hour := f.hour
	if f.half != 0 {
		hour = hour%12 + 12*(f.half-1)
	}
	t.Wall += int64((hour*60+f.minute)*60+f.second)*perSecond + int64(f.micros)
	switch {
	case f.hasOffset:
		t.Form = Instant
	case f.zone != "":
		return inNamedZone(t.Wall, f.zone, zone)
	case f.hasClock:
		t.Form = Wall
	}
	return t, nil
}

// setYearDay sets the month and day from the day of the year, if the year has it.
func (f *fields) setYearDay(n int) bool {
	year, month, day := time.Date(f.year, 1, n, 0, 0, 0, 0, time.UTC).Date()
	f.month, f.day = int(month), day
	return year == f.year
}

func midnight(year, month, day int) int64 {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).UnixMicro()
}

// daysIn takes any month, counted from the year's January.
func daysIn(year, month int) int {
	if days := [...]int{31, 0, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[remainder(int64(month-1), 12)]; days != 0 {
		return days
	}
	return time.Date(year, time.Month(month+1), 0, 0, 0, 0, 0, time.UTC).Day()
}
