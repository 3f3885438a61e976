package expr

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/reprise-data/reprise/daemon/internal/calendar"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A timeReading is the second argument of DATE, DATETIME and TIMESTAMP: one of these.
type timeReading struct {
	pattern *calendar.Pattern
	zone    *calendar.Zone
	nanos   int64 // in the unit of an epoch
}

var (
	readingParams = []Param{
		{Name: "value", takes: &takes{"text, a number or a time", numeric | times, times, takesTime.convert}},
		prepared("pattern, unit or zone", prepareReading).optional(),
		zoneParam("zone").optional(),
	}
	epochUnits = map[string]int64{"second": 1e9, "milli": 1e6, "millisecond": 1e6, "micro": 1e3, "microsecond": 1e3, "nano": 1, "nanosecond": 1}
	// meantAsPattern picks the error for a text that is none of the three.
	meantAsPattern = regexp.MustCompile(`%|(?i:yy|dd|hh)|MM|uuuu|\b[dMy]\b|^\d`)

	errTwoZones = errors.New("there are two zones; the second argument is a pattern or a unit when a zone follows")
)

// prepareReading tells the three apart. No text is two of them: a pattern has a year
// and only certain letters, which no unit or zone does.
func prepareReading(text string) (timeReading, error) {
	if nanos := epochUnits[strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "s")]; nanos != 0 {
		return timeReading{nanos: nanos}, nil
	}
	pattern, errPattern := calendar.ForReading(text)
	if errPattern == nil {
		return timeReading{pattern: pattern}, nil
	}
	zone, errZone := calendar.FindZone(text)
	switch {
	case errZone == nil:
		return timeReading{zone: zone}, nil
	case meantAsPattern.MatchString(text):
		return timeReading{}, errPattern
	case strings.Contains(text, "/"):
		return timeReading{}, errZone
	}
	return timeReading{}, fmt.Errorf(`%s is not a pattern such as "dd/MM/yyyy", a unit ("seconds", "millis", "micros" or "nanos") `+
		`or a zone such as "America/Chicago"`, value.OfText(text))
}

func checkReading(args []*Type) error {
	if len(args) == 3 && len(args[1].Texts) == 1 {
		if how, _ := prepareReading(args[1].Texts[0]); how.zone != nil {
			return errTwoZones
		}
	}
	return nil
}

// readAs makes the Run of DATE, DATETIME or TIMESTAMP.
func readAs(kind value.Kind) func(*Call) (value.Value, error) {
	return func(c *Call) (value.Value, error) {
		var how timeReading
		if len(c.Args) > 1 {
			how = c.Prepared(1).(timeReading)
		}
		if len(c.Args) > 2 {
			if how.zone != nil {
				return value.Value{}, errTwoZones
			}
			how.zone = zoneAt(c, 2)
		}
		t, err := how.read(c.Arena, c.Args[0])
		switch {
		case err != nil:
			return value.Value{}, err
		case kind != value.Timestamp:
			return value.OfTime(kind, shownIn(how.zone, t, c.Args[0]).Wall)
		case how.zone != nil && t.Form != calendar.Instant:
			t = how.zone.When(t.Wall)
		}
		return value.OfTime(kind, t.Micros())
	}
}

func (how timeReading) read(arena *value.Arena, v value.Value) (calendar.Time, error) {
	switch {
	case v.Kind().IsTime():
	case how.nanos != 0:
		return epochIn(v, how.nanos)
	case how.pattern != nil:
		text, err := value.AsText(arena, v)
		if err != nil {
			return calendar.Time{}, err
		}
		t, err := how.pattern.Read(text.Text(), how.zone)
		if err != nil {
			err = fmt.Errorf("%s %w", v, err)
		}
		return t, err
	case v.Kind().IsNumeric(), v.Kind() == value.Text && isEpochText(v.Text()):
		return guessEpoch(v)
	}
	return value.ReadTime(v, how.zone)
}

// isEpochText reports whether text is digits, with or without a fraction. Eight or
// fourteen of them are no epoch in any unit, but may be ISO 8601.
func isEpochText(text string) bool {
	text = strings.TrimSpace(text)
	whole := 0
	for whole < len(text) && text[whole]-'0' <= 9 {
		whole++
	}
	rest := text[whole:]
	return whole != 0 && whole != 8 && whole != 14 && (rest == "" || rest[0] == '.' && strings.Trim(rest[1:], "0123456789") == "")
}

// The years in which the units of an epoch cannot be mistaken for one another.
var (
	firstGuessedSecond = float64(time.Date(1973, 1, 1, 0, 0, 0, 0, time.UTC).Unix())
	endOfGuessedSecond = float64(time.Date(2287, 1, 1, 0, 0, 0, 0, time.UTC).Unix())
)

func guessEpoch(v value.Value) (calendar.Time, error) {
	size, err := value.AsFloat(v)
	if err != nil {
		return calendar.Time{}, err
	}
	if v.Kind() == value.Text && 1973e8 <= size.Float() && size.Float() < 2100e8 {
		if _, err := time.Parse("200601021504", strings.TrimSpace(v.Text())); err == nil {
			return calendar.Time{}, fmt.Errorf(`%s could be an epoch or a date; name its unit, "millis", or its pattern, "yyyyMMddHHmm"`, v)
		}
	}
	for _, nanos := range [...]int64{1e9, 1e6, 1e3} {
		if seconds := size.Float() / float64(1e9/nanos); firstGuessedSecond <= seconds && seconds < endOfGuessedSecond {
			return epochIn(v, nanos)
		}
	}
	return calendar.Time{}, fmt.Errorf(`%s is not clearly a time; name its unit, as in TIMESTAMP(number, "seconds"), `+
		`or its pattern, as in DATE(number, "yyyyMMdd")`, v)
}

// epochIn reads a count of units of so many nanoseconds, cut to microseconds.
func epochIn(v value.Value, nanos int64) (calendar.Time, error) {
	n, err := value.AsNumber(v)
	if err != nil {
		return calendar.Time{}, err
	}
	if n.Kind() == value.Float { // by its digits, so that .123 does not become .122999
		digits, _ := value.AppendText(nil, n)
		n = value.OfNumberText(string(digits))
	}
	factor := value.OfInt(nanos / 1000)
	if nanos == 1 {
		factor = value.OfNumberText("0.001")
	}
	var micros int64
	if n, err = value.Multiply(n, factor); err == nil {
		if n, err = value.Round(n, 0, value.Floor); err == nil {
			micros, err = n.Int()
		}
	}
	if _, errRange := value.OfTime(value.Timestamp, micros); err != nil || errRange != nil {
		return calendar.Time{}, fmt.Errorf("in this unit, %s lies outside the years 1 to 9999; name a smaller unit", v)
	}
	return calendar.Time{Wall: micros, Form: calendar.Instant}, nil
}
