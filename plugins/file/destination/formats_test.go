package destination

import (
	"database/sql"
	"encoding/base64"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet/file"
	_ "github.com/duckdb/duckdb-go/v2"
	"github.com/paulmach/orb"
	"github.com/paulmach/orb/encoding/wkb"

	"github.com/reprise-data/reprise/plugins/internal/parquetfile"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
)

func named(name string, kind column.Kind) column.Column {
	return column.Column{Name: name, Type: column.Type{Kind: kind}}
}

func money(name string) column.Column {
	return column.Column{Name: name, Type: column.Type{Kind: column.Decimal, Precision: 18, Scale: 2}}
}

func listOf(name string, fields ...column.Column) column.Column {
	return column.Column{Name: name, Type: column.Type{Kind: column.List, Element: &column.Type{Kind: column.Object, Fields: fields}}}
}

// deliver returns the name of the file that holds the rows.
func deliver(t testing.TB, format string, columns []column.Column, rows ...arrow.RecordBatch) string {
	dir := t.TempDir()
	w, _ := open(t, dir, format, sdk.Table{Columns: columns})
	must(t, w.Write(t.Context(), commit(1), batches(rows...)))
	return files(t, dir)[0]
}

func expectText(t *testing.T, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(name); err != nil || string(got) != want {
		t.Errorf("got\n%s\nwant\n%s\n%v", got, want, err)
	}
}

const id = "123e4567-e89b-12d3-a456-426614174000"

// everyType has a row of values and a row of nulls.
func everyType(t *testing.T, format string) string {
	columns := []column.Column{
		named("s", column.String), named("i", column.Integer), money("d"), named("f", column.Float), named("b", column.Boolean),
		named("day", column.Date), named("wall", column.Datetime), named("ts", column.Timestamp), named("u", column.UUID),
		named("j", column.JSON), named("p", column.Point), listOf("l", named("u", column.UUID), named("j", column.JSON)),
	}
	row := fmt.Sprintf(`{"s":"é,\"","i":-7,"d":"-12.50","f":0.1,"b":true,"day":"2025-01-31","wall":"2025-01-31T10:00:00",
		"ts":"2025-01-31T10:00:00.000001Z","u":%q,"j":"[1.10]","p":%q,"l":[{"u":%[1]q,"j":"2"},null]}`,
		id, base64.StdEncoding.EncodeToString(wkb.MustMarshal(orb.Point{1.5, 2})))
	rows := rowsOf(t, columns, "[{},"+row+",{}]")
	return deliver(t, format, columns, rows.NewSlice(1, 2), rows.NewSlice(2, 3))
}

func TestJSONLines(t *testing.T) {
	expectText(t, everyType(t, "jsonl"), `{"s":"é,\"","i":-7,"d":-12.50,"f":0.1,"b":true,"day":"2025-01-31","wall":"2025-01-31T10:00:00",`+
		`"ts":"2025-01-31T10:00:00.000001Z","u":"`+id+`","j":[1.10],"p":{"type":"Point","coordinates":[1.5,2]},"l":[{"u":"`+id+`","j":2},null]}`+"\n"+
		`{"s":null,"i":null,"d":null,"f":null,"b":null,"day":null,"wall":null,"ts":null,"u":null,"j":null,"p":null,"l":null}`+"\n")
}

func TestCSV(t *testing.T) {
	expectText(t, everyType(t, "csv"), "s,i,d,f,b,day,wall,ts,u,j,p,l\n"+
		`"é,""",-7,-12.50,0.1,true,2025-01-31,2025-01-31T10:00:00,2025-01-31T10:00:00.000001Z,`+id+
		`,[1.10],"{""type"":""Point"",""coordinates"":[1.5,2]}","[{""u"":""`+id+`"",""j"":2},null]"`+"\n,,,,,,,,,,,\n")
}

func TestCSVTextStaysText(t *testing.T) {
	columns := []column.Column{named("=a", column.String)}
	rows := rowsOf(t, columns, `[{"=a":""},{},{"=a":"=1+1"},{"=a":"\t@A1"},{"=a":"-1+1"},{"=a":"+A1"},{"=a":"-1.5"},{"=a":"a;b"},{"=a":"a\nb"}]`)
	expectText(t, deliver(t, "csv", columns, rows), "\"'=a\"\n\"\"\n\n\"'=1+1\"\n\"'\t@A1\"\n\"'-1+1\"\n\"'+A1\"\n-1.5\n\"a;b\"\n\"a\nb\"\n")
}

func TestParquetInDuckDB(t *testing.T) {
	name := everyType(t, "parquet")
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	must(t, err)
	defer db.Close()
	for c, want := range map[string]string{
		"s": `VARCHAR é,"`, "i": "BIGINT -7", "d": "DECIMAL(18,2) -12.50", "f": "DOUBLE 0.1", "b": "BOOLEAN true", "day": "DATE 2025-01-31",
		"wall": "TIMESTAMP 2025-01-31 10:00:00", "u": "UUID " + id, "j": "JSON [1.10]", "l[1].u": "UUID " + id, "l[1].j": "JSON 2",
		"if(b, typeof(ts), NULL)": "VARCHAR TIMESTAMP WITH TIME ZONE", "epoch_us(ts)": "BIGINT 1738317600000001", "st_astext(p)": "VARCHAR POINT (1.5 2)",
	} {
		var got string
		var rows int
		query := fmt.Sprintf("SELECT string_agg(typeof(%s) || ' ' || %[1]s::VARCHAR), count(*) FROM read_parquet(?)", c)
		must(t, db.QueryRow(query, name).Scan(&got, &rows))
		if got != want || rows != 2 {
			t.Errorf("%s: got %s in %d rows, want %s", c, got, rows, want)
		}
	}
}

func TestParquetHoldsNoBatchAndOneRowGroup(t *testing.T) {
	columns := []column.Column{named("s", column.String)}
	rows := rowsOf(t, columns, `[{"s":"first"},{"s":"`+strings.Repeat("x", 1<<20)+`"}]`)
	dir := t.TempDir()
	w, _ := open(t, dir, "parquet", sdk.Table{Columns: columns})
	must(t, w.Write(t.Context(), commit(1), func(yield func(sdk.Batch, error) bool) {
		batches(slices.Repeat([]arrow.RecordBatch{rows}, parquetfile.GroupBytes>>20+1)...)(yield)
		copy(rows.Column(0).Data().Buffers()[2].Bytes(), "later") // as the next batch would
	}))
	reader, err := file.OpenParquetFile(files(t, dir)[0], false)
	must(t, err)
	defer reader.Close()
	if reader.NumRowGroups() != 2 {
		t.Fatalf("%d row groups", reader.NumRowGroups())
	}
	chunk, err := reader.MetaData().RowGroup(1).ColumnChunk(0)
	must(t, err)
	stats, err := chunk.Statistics()
	must(t, err)
	if least := string(stats.EncodeMin()); least != "first" {
		t.Errorf("the least value is said to be %q", least)
	}
}

func BenchmarkOrders(b *testing.B) {
	var columns []column.Column
	for _, name := range strings.Fields("order_id order_type channel email customer_name status country") {
		columns = append(columns, named(name, column.String))
	}
	columns = append(columns, named("created_at", column.Timestamp), money("total_shipping"), named("units", column.Integer), money("gross_sales"),
		listOf("line_items", named("sku", column.String), named("quantity", column.Integer), money("price")))
	columns = append(columns, column.Append.System()...)
	var orders []string
	for i := range 2000 {
		const line = `{"sku":"SKU-01234","quantity":2,"price":"123.45"}`
		orders = append(orders, fmt.Sprintf(`{"order_id":"101000","order_type":"order","channel":"Shopify","email":"user123456@example.com",
			"customer_name":"Chloé García","status":"PAID","country":"US","created_at":"2025-03-04T05:06:%02dZ","total_shipping":"5.99","units":6,
			"gross_sales":"740.70","line_items":[%s,%[2]s,%[2]s],"scid":"orders-5000000100000","_version":1,"_row":1,
			"_collected_at":"2025-03-04T05:06:07.123456Z","_revision":1,"_deleted":false}`, i%60, line))
	}
	rows := slices.Repeat([]arrow.RecordBatch{rowsOf(b, columns, "["+strings.Join(orders, ",")+"]")}, 100)
	for format := range encoders {
		b.Run(format, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				info, err := os.Stat(deliver(b, format, columns, rows...))
				must(b, err)
				b.SetBytes(info.Size())
			}
		})
	}
}
