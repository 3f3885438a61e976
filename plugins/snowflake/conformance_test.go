package snowflake

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/wkb"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/conformance"
)

func TestConformance(t *testing.T) {
	a := newAccount(t)
	d := kit(t, a, with(a.settings, settings{"token": nil, "private_key": keyText(t, userKey())}))
	d.Test(t)
	t.Run("under the daemon", daemontest.Destination{
		Name: "snowflake", Kit: d, Type: "json", Refused: "[0." + strings.Repeat("1", 38) + "]", Reason: "would round",
		Activity: func() int { return len(a.Steps()) },
	}.Test)
}

// TestConformanceOnAccount runs the kit in a scratch schema of a real account.
func TestConformanceOnAccount(t *testing.T) {
	const variable = "REPRISE_TEST_SNOWFLAKE"
	if os.Getenv(variable) == "" {
		t.Skipf("set %s to a destination's settings, as JSON, to test against a real account", variable)
	}
	var given settings
	if json.Unmarshal([]byte(os.Getenv(variable)), &given) != nil {
		t.Fatalf("%s is not a JSON object", variable)
	}
	kit(t, accountAt(t, given), given).Test(t)
}

func kit(t *testing.T, a *account, given settings) conformance.Destination {
	bowtie, err := json.Marshal(wkb.MustMarshal(orb.Polygon{{{0, 0}, {2, 2}, {2, 0}, {0, 2}, {0, 0}}}))
	check(t, err)
	return conformance.Destination{
		Binary:   daemontest.Plugin(t, "snowflake"),
		Settings: given,
		Mistakes: conformance.Mistakes{
			Bad: settings{
				"account": "https://myorg-test", "url": "ftp://127.0.0.1", "role": "no_such_role",
				"warehouse": "no_such_warehouse", "database": "no_such_database", "schema": "no_such_schema",
			},
			Denied: settings{"private_key": nil, "private_key_passphrase": nil, "oauth_token": nil, "token": "not-the-right-token"},
		},
		Read: a.read,
		Drop: func(t *testing.T, table string) {
			s, err := a.dialect.connect(t.Context())
			check(t, err)
			defer s.Close()
			check(t, s.exec(t.Context(), "DROP TABLE IF EXISTS "+a.dialect.Qualify(a.dialect.Target(table))))
		},
		Limits: conformance.RoundedGeometry,
		Refused: []conformance.Value{
			{Type: anyJSON, JSON: `"{\"a\":1,\"a\":2}"`},
			{Type: anyJSON, JSON: `"[` + strings.Repeat("9", 39) + `]"`},
			{Type: column.Type{Kind: column.Polygon}, JSON: string(bowtie)},
		},
	}
}

// read returns a table's rows as JSON.
func (a *account) read(t *testing.T, table sdk.Table) (lines []string) {
	s, err := a.dialect.connect(t.Context())
	check(t, err)
	defer s.Close()
	values := make([]string, len(table.Columns))
	for i, c := range table.Columns {
		if values[i] = quote(c.Name); c.Type.Kind == column.Decimal || c.Type.Kind == column.Integer {
			values[i] += "::VARCHAR" // the driver may make a float of it
		}
	}
	rows, err := s.conn.QueryContext(t.Context(), "SELECT "+strings.Join(values, ", ")+" FROM "+a.dialect.Qualify(a.dialect.Target(table.Name)))
	check(t, err)
	defer rows.Close()
	for rows.Next() {
		places := make([]any, len(values))
		for i := range places {
			places[i] = new(any)
		}
		check(t, rows.Scan(places...))
		row := map[string]any{}
		for i, c := range table.Columns {
			row[c.Name] = *places[i].(*any)
			if day, ok := row[c.Name].(time.Time); ok && c.Type.Kind == column.Date {
				row[c.Name] = day.Format(time.DateOnly)
			}
		}
		line, err := json.Marshal(row)
		check(t, err)
		lines = append(lines, string(line))
	}
	check(t, rows.Err())
	return lines
}
