package mysql

import (
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk/conformance"
	"github.com/reprise-data/reprise/sdk/sqlreader/readertest"
	"github.com/reprise-data/reprise/sdk/sqlreader/servertest"
)

var wantError = readertest.WantError

func TestConformance(t *testing.T) {
	id := 0
	add := func(t *testing.T, days ...string) (records []string) {
		for _, day := range days {
			id++
			run(t, fmt.Sprintf("INSERT INTO kit VALUES (%d, %s)", id, day))
			records = append(records, fmt.Sprintf(`{"id":%d,"day":%s}`, id, day))
		}
		return records
	}
	run(t, "CREATE OR REPLACE TABLE kit (id int, day date)")
	settings := database().Settings
	settings["table"], settings["cursor"] = "shop.kit", "day"
	conformance.Source{
		Binary:   daemontest.Plugin(t, "mysql"),
		Settings: settings,
		Mistakes: conformance.Mistakes{
			Denied: conformance.Settings{"password": "not-the-password"},
			Bad:    conformance.Settings{"host": "127.0.0.1:3306", "port": 70000, "database": "missing", "password": "wrong", "table": "missing", "cursor": "missing"},
		},
		Records: add(t, `"2025-03-01"`, `"2025-01-01"`, `"2025-02-01"`, `"2025-02-01"`, "null", `"0000-00-00"`, `"2025-04-01"`),
		Add:     func(t *testing.T) []string { return add(t, `"2025-04-01"`, "null", `"2025-05-01"`) },
		Idle:    conformance.Settings{"table": nil, "cursor": nil, "query": "SELECT SLEEP(60) AS slept"},
	}.Test(t)
}

func TestCursors(t *testing.T) {
	run(t, "GRANT PROCESS ON *.* TO reader") // which the other tests do without
	defer run(t, "REVOKE PROCESS ON *.* FROM reader")
	database().Test(t)
}

func TestTypes(t *testing.T) {
	cases := [][3]string{
		{"bigint unsigned", "18446744073709551615", "18446744073709551615"},
		{"bigint", "-9007199254740993", "-9007199254740993"},
		{"bigint(25) unsigned zerofill", "18446744073709551615", "18446744073709551615"},
		{"decimal(65,30)", "-12345678901234567890.5", "-12345678901234567890.500000000000000000000000000000"},
		{"decimal(8,2) zerofill", "0.5", "0.50"},
		{"double", "0.30000000000000004", "0.30000000000000004"},
		{"float", "1234.5677", "1234.5677"},
		{"boolean", "2", "2"},
		{"bit(64)", "0xFFFFFFFFFFFFFFFF", "18446744073709551615"},
		{"year", "2025", "2025"},
		{"varchar(9)", "''", `""`},
		{"varchar(9)", "NULL", "null"},
		{"varchar(9) CHARACTER SET latin1", "'é'", `"é"`},
		{"varchar(9) COLLATE utf8mb4_bin", "'😀'", `"😀"`},
		{"text", `'"é😀\\\n\0'`, `"\"é😀\\\n\u0000"`},
		{"text CHARACTER SET latin1", "'é'", `"é"`},
		{"text", "NULL", "null"},
		{"longtext COLLATE utf8mb4_bin", `'{"a": 1}'`, `"{\"a\": 1}"`},
		{"json", `'{"b": 1.10, "a": [12345678901234567890]}'`, `{"b": 1.10, "a": [12345678901234567890]}`},
		{"json", `'"text"'`, `"text"`},
		{"json", "NULL", "null"},
		{"enum('a','b')", "'b'", `"b"`},
		{"set('a','b')", "'a,b'", `"a,b"`},
		{"blob", "0x00ff10", `"AP8Q"`},
		{"binary(3)", "0x00ff10", `"AP8Q"`},
		{"uuid", "'123e4567-e89b-12d3-a456-426614174000'", `"123e4567-e89b-12d3-a456-426614174000"`},
		{"date", "'0000-00-00'", `"0000-00-00"`},
		{"datetime", "'0000-00-00'", `"0000-00-00 00:00:00"`},
		{"datetime", "'2025-01-00 10:00:00'", `"2025-01-00 10:00:00"`},
		{"timestamp NULL", "'0000-00-00'", `"0000-00-00 00:00:00"`},
		{"datetime(6)", "'2025-01-31 10:00:00.000001'", `"2025-01-31T10:00:00.000001"`},
		{"timestamp NULL", "'2025-01-31 10:00:00'", `"2025-01-31T17:00:00Z"`},
		{"time", "'-838:59:59'", `"-838:59:59"`},
		{"point", "POINT(1.5, 2)", `"POINT(1.5 2)"`},
	}
	var columns, values, members []string
	for i, c := range cases {
		columns, values = append(columns, fmt.Sprintf("`c``%d` %s", i, c[0])), append(values, c[1])
		members = append(members, fmt.Sprintf("\"c`%d\":%s", i, c[2]))
	}
	run(t, "CREATE OR REPLACE TABLE `all types` ("+strings.Join(columns, ", ")+"); INSERT INTO `all types` VALUES ("+strings.Join(values, ", ")+")")
	run(t, "CREATE OR REPLACE VIEW typed AS SELECT * FROM `all types`")
	for _, settings := range []map[string]any{
		{"table": "all types"},
		{"table": "all types", "cursor": "c`0"},
		{"table": "typed"},
		{"query": "SELECT * FROM `all types`", "cursor": "c`1"},
		{"query": "SELECT * FROM `all types` LIMIT 5"}, // which the server copies to a temporary table
	} {
		r := database().Reader(t, settings)
		check(t, r.Run(t.Context()))
		if got, want := strings.Join(r.Records, "\n"), "{"+strings.Join(members, ",")+"}"; got != want {
			t.Errorf("%v\n got %s\nwant %s", settings, got, want)
		}
	}
}

func TestOversizedTextIsNeverReadAsNull(t *testing.T) {
	run(t, `CREATE OR REPLACE TABLE large (id int, body longtext); INSERT INTO large VALUES (1, REPEAT('"', 600000)), (2, 'small')`)
	r := database().Reader(t, map[string]any{"table": "large"})
	if r.Want(t, 2); len(r.Rejected) != 1 || !strings.Contains(r.Rejected[0], "max_allowed_packet") {
		t.Fatalf("rejected %q, want the first row", r.Rejected)
	}
}

func TestQueryIsReadOnly(t *testing.T) {
	run(t, `CREATE OR REPLACE TABLE notes (id int); CREATE OR REPLACE FUNCTION note() RETURNS int BEGIN INSERT INTO notes VALUES (1); RETURN 1; END`)
	wantError(t, database().Reader(t, map[string]any{"query": "SELECT note() AS id"}).Run(t.Context()), false, "READ ONLY")
	database().Reader(t, map[string]any{"table": "notes"}).Want(t)
}

func TestCheckNamesAMissingRight(t *testing.T) {
	run(t, "CREATE OR REPLACE TABLE private (id int); CREATE OR REPLACE USER guest IDENTIFIED BY 'secret'")
	r := database().Reader(t, map[string]any{"user": "guest", "password": "secret", "table": "private"})
	wantError(t, r.Check(t.Context()), false, "the right SELECT")
	run(t, "GRANT INSERT ON private TO guest")
	wantError(t, r.Check(t.Context()), false, "the right SELECT")
	run(t, "GRANT SELECT ON private TO guest")
	check(t, r.Check(t.Context()))
}

func TestConnecting(t *testing.T) {
	try := func(settings map[string]any) error {
		settings["query"] = "SELECT 1 AS id"
		return database().Reader(t, settings).Check(t.Context())
	}
	run(t, "CREATE OR REPLACE USER careful IDENTIFIED BY '"+password+"' REQUIRE SSL; GRANT SELECT ON shop.* TO careful")
	check(t, try(map[string]any{"user": "careful", "tls_ca": server.Certificate}))
	check(t, try(map[string]any{"user": "careful", "tls": "unverified"}))
	check(t, try(map[string]any{"host": server.Folder + "/socket"}))
	wantError(t, try(map[string]any{"tls": "verify"}), false, `"tls_ca"`)

	silent, err := net.Listen("tcp", servertest.Host+":0")
	check(t, err)
	defer silent.Close()
	wantError(t, try(map[string]any{"port": silent.Addr().(*net.TCPAddr).Port, "connect_timeout": "50ms"}), true, "cannot reach")
}

func BenchmarkRead(b *testing.B) {
	b.Run("small", func(b *testing.B) { benchmarkRead(b, 100) })
	b.Run("large", func(b *testing.B) { benchmarkRead(b, 200_000) })
}

func benchmarkRead(b *testing.B, rows int) {
	run(b, fmt.Sprintf(`CREATE OR REPLACE TABLE orders (id bigint PRIMARY KEY, email varchar(80), total decimal(18,2), updated_at datetime, items json);
		INSERT INTO orders SELECT seq, CONCAT('buyer', seq, '@shop.example'), seq / 7, '2025-01-01' + INTERVAL seq SECOND,
			JSON_ARRAY(JSON_OBJECT('sku', CONCAT('SKU-', seq), 'quantity', 2)) FROM seq_1_to_%d`, rows))
	for b.Loop() {
		r := database().Reader(b, map[string]any{"table": "orders"})
		if check(b, r.Run(b.Context())); len(r.Records) != rows {
			b.Fatalf("read %d rows", len(r.Records))
		}
	}
	b.ReportMetric(float64(rows*b.N)/b.Elapsed().Seconds(), "records/s")
}
