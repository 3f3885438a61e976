package bigquery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math/big"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bq "cloud.google.com/go/bigquery"
	"github.com/paulmach/orb/encoding/wkt"
	"github.com/paulmach/orb/simplify"
	"google.golang.org/api/iterator"

	"github.com/reprise-data/reprise/plugins/bigquery/internal/fake"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
	"github.com/reprise-data/reprise/sdk/conformance"
	"github.com/reprise-data/reprise/sdk/sdktest"
)

// TestMain has this process and its plugins trust the fake. The system's
// folder of certificates still counts, which a real account needs.
func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "bigquery")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	file := filepath.Join(folder, "fake.pem")
	if err := errors.Join(os.WriteFile(file, fake.Certificate(), 0o600), os.Setenv("SSL_CERT_FILE", file)); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

var (
	text      = column.Type{Kind: column.String}
	integer   = column.Type{Kind: column.Integer}
	timestamp = column.Type{Kind: column.Timestamp}
	jsonType  = column.Type{Kind: column.JSON}
	point     = column.Type{Kind: column.Point}
)

func decimal(p, s int) column.Type     { return column.Type{Kind: column.Decimal, Precision: p, Scale: s} }
func listOf(t column.Type) column.Type { return column.Type{Kind: column.List, Element: &t} }
func object(fields ...column.Column) column.Type {
	return column.Type{Kind: column.Object, Fields: fields}
}
func col(name string, t column.Type) column.Column { return column.Column{Name: name, Type: t} }

// ordersTable returns a merge table of that name.
func ordersTable(columns ...column.Column) sdk.Table {
	return sdk.Table{Name: "orders", Mode: column.Merge, Columns: slices.Concat(columns, column.Merge.System())}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFatal(t testing.TB, err error, words ...string) {
	t.Helper()
	for _, word := range words {
		if err == nil || sdk.IsRetryable(err) || !strings.Contains(err.Error(), word) {
			t.Fatalf("got error %v (retryable: %t), want a fatal one with %q", err, sdk.IsRetryable(err), word)
		}
	}
}

// warehouse is a dataset under test.
type warehouse struct {
	*fake.Server // nil for a real account
	t            testing.TB
	settings     conformance.Settings
}

func newWarehouse(t testing.TB) *warehouse {
	s := fake.Start(t)
	return &warehouse{s, t, conformance.Settings{
		"project": fake.Project, "dataset": fake.Dataset, "credentials": s.Key, "endpoint": s.Endpoint, "storage_endpoint": s.StorageEndpoint,
	}}
}

func (w *warehouse) configure() (sdk.Destination, error) {
	settings, err := json.Marshal(w.settings)
	check(w.t, err)
	return Plugin.Destination.New(settings)
}

func (w *warehouse) destination() *destination {
	w.t.Helper()
	d, err := w.configure()
	check(w.t, err)
	return d.(*destination)
}

// user returns the dataset as a user of Google's client has it.
func (w *warehouse) user() *bq.Dataset {
	w.t.Helper()
	s, err := (&dialect{settings: w.destination().settings}).connect(context.Background())
	check(w.t, err)
	w.t.Cleanup(func() { s.Close() })
	return s.dataset
}

func (w *warehouse) metadata(table string) *bq.TableMetadata {
	w.t.Helper()
	metadata, err := w.user().Table(table).Metadata(w.t.Context())
	check(w.t, err)
	return metadata
}

// read returns a table's rows, without the writer's help.
func read(t testing.TB, table *bq.Table) (rows []map[string]any) {
	t.Helper()
	result := table.Read(t.Context())
	for {
		var values []bq.Value
		err := result.Next(&values)
		if errors.Is(err, iterator.Done) {
			return rows
		}
		check(t, err)
		rows = append(rows, plain(t, &bq.FieldSchema{Type: bq.RecordFieldType, Schema: result.Schema}, values, false).(map[string]any))
	}
}

func plain(t testing.TB, f *bq.FieldSchema, value bq.Value, repeated bool) any {
	parts, _ := value.([]bq.Value)
	switch {
	case repeated:
		elements := []any{}
		for _, part := range parts {
			elements = append(elements, plain(t, f, part, false))
		}
		return elements
	case value == nil:
		return nil
	case f.Type == bq.RecordFieldType && f.Schema[0].Name == innerList:
		return plain(t, f.Schema[0], parts[0], true)
	case f.Type == bq.RecordFieldType:
		record := map[string]any{}
		for i, field := range f.Schema {
			record[field.Name] = plain(t, field, parts[i], field.Repeated)
		}
		return record
	case f.Type == bq.GeographyFieldType:
		// BigQuery adds points along an edge, to keep it straight on the map.
		shape, err := wkt.Unmarshal(value.(string))
		check(t, err)
		return wkt.MarshalString(simplify.DouglasPeucker(0.001).Simplify(shape))
	}
	if number, ok := value.(*big.Rat); ok {
		places, _ := number.FloatPrec()
		return number.FloatString(places)
	}
	return value
}

// want compares some columns of the table orders, each row as a JSON array, in any order.
func (w *warehouse) want(columns string, expected ...string) {
	w.t.Helper()
	var got []string
	for _, row := range read(w.t, w.user().Table("orders")) {
		var values []any
		for name := range strings.SplitSeq(columns, ", ") {
			values = append(values, row[name])
		}
		line, err := json.Marshal(values)
		check(w.t, err)
		got = append(got, string(line))
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(expected))) {
		w.t.Fatalf("%s\n got %.500s\nwant %.500s", columns, fmt.Sprint(got), fmt.Sprint(expected))
	}
}

// openTable is a writer that numbers its own commits.
type openTable struct {
	sdk.TableState
	t      testing.TB
	table  sdk.Table
	writer sdk.Writer
}

func (w *warehouse) tryOpen(table sdk.Table) (*openTable, error) {
	writer, state, err := w.destination().Open(w.t.Context(), table)
	return &openTable{state, w.t, table, writer}, err
}

func (w *warehouse) open(table sdk.Table) *openTable {
	w.t.Helper()
	o, err := w.tryOpen(table)
	check(w.t, err)
	return o
}

// batch makes a batch from the elements of two JSON arrays.
func (o *openTable) batch(rows, keys string) sdk.Batch {
	o.t.Helper()
	return sdktest.Batch(o.t, o.table, rows, keys)
}

var each = sdktest.Each

func (o *openTable) commit(ctx context.Context, batches ...sdk.Batch) error {
	next := sdk.Commit{Store: "store", Number: o.Last.Number + 1}
	err := o.writer.Write(ctx, next, each(batches...))
	if err == nil {
		o.Last = next
	}
	return err
}

func (o *openTable) try(rows, keys string) error { return o.commit(o.t.Context(), o.batch(rows, keys)) }

func (o *openTable) write(rows, keys string) {
	o.t.Helper()
	check(o.t, o.try(rows, keys))
}
