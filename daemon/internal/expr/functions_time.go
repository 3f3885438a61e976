package expr

import (
	"fmt"

	"github.com/reprise-data/reprise/daemon/internal/calendar"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// Text is left for Run to read, since its offset and a zone beside it both matter.
var takesTime = &takes{"a date or a time", times | kinds(value.Text), times, nullIfBlankTime}

func nullIfBlankTime(_ *value.Arena, v value.Value) (value.Value, error) {
	if v.IsBlank() {
		return value.Value{}, nil
	}
	return v, nil
}

func timeParam(name string) Param { return Param{Name: name, takes: takesTime} }
func zoneParam(name string) Param { return prepared(name, calendar.FindZone) }

// zoneAt returns an optional zone, or nil.
func zoneAt(c *Call, i int) *calendar.Zone {
	if i >= len(c.Args) {
		return nil
	}
	return c.Prepared(i).(*calendar.Zone)
}

// shownIn returns a time on the clocks of a zone, which may be nil. Text with a time
// of day and no offset is in UTC; a date and a datetime belong to no zone, and stay.
func shownIn(zone *calendar.Zone, t calendar.Time, from value.Value) calendar.Time {
	switch {
	case zone == nil:
		return t
	case t.Form == calendar.Date || from.Kind() == value.Datetime:
		local := zone.When(t.Wall)
		local.Form = t.Form
		return local
	}
	return zone.Show(t.Micros())
}

func init() {
	declare(Time,
		Function{
			Name: "DATE", Also: []string{"toDate", "PARSE_DATE"}, Scalar: true, Result: DateType,
			Doc: "The date of a time or of text, as written, or in a zone if one is named. " +
				"Text with two meanings, such as 01/02/2025, needs a pattern.",
			Params: readingParams, Check: checkReading, Run: readAs(value.Date),
			Examples: []Example{
				{`DATE("2025-01-31T23:30:00-08:00")`, `"2025-01-31"`},
				{`DATE("Jan 31, 2025")`, `"2025-01-31"`},
				{`DATE("01/02/2025", "dd/MM/yyyy")`, `"2025-02-01"`},
				{`DATE("2025-02-01T03:00:00Z", "America/Chicago")`, `"2025-01-31"`},
				{`DATE("01/02/2025")`, `error: could have the day or the month first`},
			},
		},
		Function{
			Name: "DATETIME", Also: []string{"PARSE_DATETIME"}, Scalar: true, Result: DatetimeType,
			Doc:    "The date and time of day, with no zone: as written, or as the clocks of a zone show it if one is named.",
			Params: readingParams, Check: checkReading, Run: readAs(value.Datetime),
			Examples: []Example{
				{`DATETIME("2025-01-31 13:05:00")`, `"2025-01-31T13:05:00"`},
				{`DATETIME("1/31/2025 1:05 PM")`, `"2025-01-31T13:05:00"`},
				{`DATETIME("2025-01-31T10:00:00Z", "Asia/Tokyo")`, `"2025-01-31T19:00:00"`},
			},
		},
		Function{
			Name: "TIMESTAMP", Also: []string{"toDateTime", "PARSE_TIMESTAMP"}, Scalar: true, Result: TimestampType,
			Doc: "The instant that a value spells; one with no offset is in the zone named, or in UTC. " +
				`A number counts "seconds", "millis", "micros" or "nanos" since 1970, and needs its unit unless one of the first three gives a year from 1973 to 2286.`,
			Params: readingParams, Check: checkReading, Run: readAs(value.Timestamp),
			Examples: []Example{
				{`TIMESTAMP("2025-01-31T23:30:00-08:00")`, `"2025-02-01T07:30:00Z"`},
				{`TIMESTAMP("2025-01-31 10:00", "Europe/Paris")`, `"2025-01-31T09:00:00Z"`},
				{`TIMESTAMP("01/02/25 10:00", "dd/MM/yy HH:mm", "Europe/Paris")`, `"2025-02-01T09:00:00Z"`},
				{`TIMESTAMP(1700000000123)`, `"2023-11-14T22:13:20.123Z"`},
				{`TIMESTAMP(86400, "seconds")`, `"1970-01-02T00:00:00Z"`},
			},
		},
		Function{
			Name: "format", Scalar: true, Result: TextType,
			Doc:    "A date or a time as text, by a pattern in Java's letters, with English names. A timestamp is shown in the zone named, or in UTC.",
			Params: []Param{timeParam("time"), prepared("pattern", calendar.ForWriting), zoneParam("zone").optional()},
			Examples: []Example{
				{`format(DATE("2025-01-31"), "d MMMM yyyy")`, `"31 January 2025"`},
				{`format("2025-01-31T10:00:00Z", "yyyy-MM-dd'T'HH:mmXXX", "Asia/Tokyo")`, `"2025-01-31T19:00+09:00"`},
				{`format(DATE("2025-01-31"), "YYYY-MM-DD")`, `error: write yyyy for the year`},
			},
			Run: func(c *Call) (value.Value, error) {
				zone := zoneAt(c, 2)
				t, err := value.ReadTime(c.Args[0], zone)
				if err != nil {
					return value.Value{}, err
				}
				return c.Arena.Text(c.Prepared(1).(*calendar.Pattern).Append(c.Arena.Scratch(), shownIn(zone, t, c.Args[0]), zone)), nil
			},
		},
		Function{
			Name: "CONVERT_TIMEZONE", Scalar: true, Result: DatetimeType,
			Doc: "What the clocks of one zone show when those of another show this time. " +
				"Text with an offset keeps its own, and a timestamp can only be converted from UTC.",
			Params: []Param{zoneParam("from"), zoneParam("to"), timeParam("time")},
			Examples: []Example{
				{`CONVERT_TIMEZONE("UTC", "America/Los_Angeles", "2024-01-01 00:00:00")`, `"2023-12-31T16:00:00"`},
				{`CONVERT_TIMEZONE("America/New_York", "UTC", "2025-11-02 01:30")`, `"2025-11-02T05:30:00"`},
			},
			Run: func(c *Call) (value.Value, error) {
				from, to, v := zoneAt(c, 0), zoneAt(c, 1), c.Args[2]
				t, err := value.ReadTime(v, from)
				switch {
				case err != nil:
					return value.Value{}, err
				case t.Form != calendar.Instant:
					t = from.When(t.Wall)
				case v.Kind() == value.Timestamp && from.Show(t.Micros()).Offset != 0:
					return value.Value{}, fmt.Errorf(`the timestamp %s is not in %s; convert from "UTC", or use DATETIME to take its clock as it stands`, v, from)
				}
				return value.OfTime(value.Datetime, to.Show(t.Micros()).Wall)
			},
		},
	)
}
