package format

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"pgregory.net/rapid"
)

// parquetOf has one column, named v, and row groups of two rows.
func parquetOf(t fataler, kind arrow.DataType, values string) string {
	return parquetWith(t, kind, values, 2, nil)
}

func parquetWith(t fataler, kind arrow.DataType, values string, groupRows int64, properties *parquet.WriterProperties) string {
	column, _, err := array.FromJSON(memory.DefaultAllocator, kind, strings.NewReader("["+values+"]"))
	if err != nil {
		t.Fatalf("%s: %v", kind, err)
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: kind, Nullable: true}}, nil)
	var file strings.Builder
	table := array.NewTableFromSlice(schema, [][]arrow.Array{{column}})
	if err := pqarrow.WriteTable(table, &file, groupRows, properties, pqarrow.DefaultWriterProps()); err != nil {
		t.Fatalf("%s: %v", kind, err)
	}
	return file.String()
}

func TestParquetValuesAreExact(t *testing.T) {
	text, types := arrow.BinaryTypes.String, arrow.PrimitiveTypes
	json := &extensions.JSONType{ExtensionBase: arrow.ExtensionBase{Storage: text}}
	for _, c := range []struct {
		kind        arrow.DataType
		value, want string // as written, unless want is set
	}{
		{kind: text, value: `"Zoë \"2\"\n"`},
		{kind: types.Int8, value: "-128"},
		{kind: types.Int64, value: "9007199254740993"},
		{kind: types.Uint64, value: "18446744073709551615"},
		{kind: types.Float32, value: "0.1"},
		{kind: types.Float64, value: `"NaN"`},
		{kind: arrow.FixedWidthTypes.Boolean, value: "true"},
		{&arrow.Decimal128Type{Precision: 38, Scale: 2}, `"-123456789012345678901234567890123456.50"`, "-123456789012345678901234567890123456.50"},
		{&arrow.Decimal256Type{Precision: 50, Scale: 3}, `"1234567890123456789012345678901234567890.001"`, "1234567890123456789012345678901234567890.001"},
		{&arrow.Decimal256Type{Precision: 50, Scale: 3}, `"-0.001"`, "-0.001"},
		{&arrow.Decimal128Type{Precision: 4, Scale: 2}, `"-1.28"`, "-1.28"},
		{kind: types.Uint32, value: "4294967295"},
		{kind: arrow.FixedWidthTypes.Float16, value: "1.5"},
		{kind: arrow.FixedWidthTypes.Time32ms, value: `"23:59:59.5"`},
		{kind: arrow.Null, value: "null"},
		{kind: types.Date32, value: `"1899-12-31"`},
		{kind: arrow.FixedWidthTypes.Time64us, value: `"10:00:00.000001"`},
		{kind: &arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "UTC"}, value: `"2025-01-31T10:00:00.123456789Z"`},
		{kind: &arrow.TimestampType{Unit: arrow.Millisecond}, value: `"2025-01-31T10:00:00"`},
		{kind: arrow.BinaryTypes.Binary, value: `"/wA="`},
		{kind: extensions.NewUUIDType(), value: `"123e4567-e89b-12d3-a456-426614174000"`},
		{arrow.MapOf(types.Int32, text), `[{"key":1,"value":"a"},{"key":2,"value":null}]`, `{"1":"a","2":null}`},
		{kind: arrow.ListOf(arrow.ListOf(types.Int32)), value: "[[1,null],[],null]"},
		{arrow.ListOf(arrow.StructOf(arrow.Field{Name: "a", Type: text}, arrow.Field{Name: "b", Type: json})), `[{"a":"[1]","b":"[1.10]"}]`, `[{"a":"[1]","b":[1.10]}]`},
	} {
		if c.want == "" {
			c.want = c.value
		}
		found, err := items(t, Parquet, parquetOf(t, c.kind, "null,"+c.value+","+c.value), Options{})
		if want := fmt.Sprintf(`1:{"v":null} 2:{"v":%s} 3:{"v":%[1]s}`, c.want); err != nil || summary(found) != want {
			t.Errorf("%s: got %s, %v; want %s", c.kind, summary(found), err, want)
		}
	}
}

// nested draws a type, and returns it with a maker of its values as JSON.
func nested(t *rapid.T, dice *rand.Rand, depth int) (arrow.DataType, func() string) {
	kind, value := arrow.DataType(arrow.BinaryTypes.String), func() string { return fmt.Sprintf(`"%d"`, dice.IntN(1000)) }
	switch rapid.IntRange(0, min(depth, 1)*2).Draw(t, "kind") {
	case 1:
		inner, element := nested(t, dice, depth-1)
		kind, value = arrow.ListOf(inner), func() string {
			elements := make([]string, dice.IntN(4))
			for i := range elements {
				elements[i] = element()
			}
			return "[" + strings.Join(elements, ",") + "]"
		}
	case 2:
		kindA, a := nested(t, dice, depth-1)
		kindB, b := nested(t, dice, depth-1)
		kind = arrow.StructOf(arrow.Field{Name: "a", Type: kindA, Nullable: true}, arrow.Field{Name: "b", Type: kindB, Nullable: true})
		value = func() string { return `{"a":` + a() + `,"b":` + b() + "}" }
	}
	return kind, func() string {
		if dice.IntN(5) == 0 {
			return "null"
		}
		return value()
	}
}

func TestNestedParquetAcrossPagesAndGroups(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		kind, value := nested(t, rand.New(rand.NewPCG(1, 1)), 3)
		values, want := make([]string, 2*batchValues), make([]string, 2*batchValues)
		for i := range values {
			values[i] = value()
			want[i] = fmt.Sprintf(`%d:{"v":%s}`, i+1, values[i])
		}
		properties := parquet.NewWriterProperties(parquet.WithBatchSize(50), parquet.WithDataPageSize(rapid.Int64Range(1, 4000).Draw(t, "page")),
			parquet.WithDictionaryDefault(rapid.Bool().Draw(t, "dictionary")))
		found, err := items(t, Parquet, parquetWith(t, kind, strings.Join(values, ","), 400, properties), Options{})
		if got := summary(found); err != nil || got != strings.Join(want, " ") {
			t.Fatalf("%s: got %.300s, %v; want %.300s", kind, got, err, strings.Join(want, " "))
		}
	})
}

func TestFlawedParquet(t *testing.T) {
	file := parquetOf(t, arrow.BinaryTypes.String, `"good","flawed"`)
	runExamples(t, Parquet, []example{
		{name: "empty"},
		{name: "no rows", text: parquetOf(t, arrow.BinaryTypes.String, "")},
		{name: "not UTF-8", text: strings.ReplaceAll(file, "flawed", "fl\xe4wed"), want: "1:{'v':'good'} 2!", reason: "UTF-8"},
	})
	for _, text := range []string{"a,b\n1,2\n", file[:len(file)-1], file[:4] + strings.Repeat("\x00", 40) + file[44:]} {
		if found, err := items(t, Parquet, text, Options{}); len(found) > 0 || err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("got %d items and %v", len(found), err)
		}
	}
}
