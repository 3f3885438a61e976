package format

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

type inMemory struct {
	*strings.Reader
	io.Closer
}

func (m inMemory) InAnyOrder() io.ReaderAt { return m.Reader }

// madeUp returns the same rows in each form. The kinds of cell repeat every eight columns.
func madeUp(b *testing.B, rows, columns int) map[string]string {
	text := arrow.BinaryTypes.String
	kinds := []arrow.DataType{arrow.PrimitiveTypes.Int64, text, text, text, arrow.PrimitiveTypes.Int64,
		&arrow.Decimal128Type{Precision: 9, Scale: 2}, arrow.FixedWidthTypes.Timestamp_us, text}
	fields, cells := make([]arrow.Field, columns), make([]string, columns)
	for j := range fields {
		cells[j] = fmt.Sprint("field_", j)
		fields[j] = arrow.Field{Name: cells[j], Type: kinds[j%len(kinds)], Nullable: true}
	}
	var plain, quoted, packed bytes.Buffer
	writeRow := func() {
		fmt.Fprintln(&plain, strings.Join(cells, ","))
		fmt.Fprintf(&quoted, "\"%s\"\r\n", strings.Join(cells, `","`))
	}
	writeRow()
	batch, dice := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil)), rand.New(rand.NewPCG(1, 1))
	for i := range rows {
		for j := 0; j < columns; j += len(kinds) {
			copy(cells[j:], strings.Fields(fmt.Sprintf("%d customer%d@example.com %s paid %d %d.%02d 2025-03-%02dT10:%02d:00Z %x",
				i, dice.IntN(1e5), []string{"Köln", "Bristol", "Québec"}[dice.IntN(3)], dice.IntN(9), dice.IntN(200), dice.IntN(100), 1+i%28, i%60, dice.Uint64())))
		}
		for j, cell := range cells {
			if err := batch.Field(j).AppendValueFromString(cell); err != nil {
				b.Fatal(err)
			}
		}
		writeRow()
	}
	table := array.NewTableFromRecords(batch.Schema(), []arrow.RecordBatch{batch.NewRecordBatch()})
	if err := pqarrow.WriteTable(table, &packed, 1<<20, parquet.NewWriterProperties(parquet.WithCompression(compress.Codecs.Snappy)), pqarrow.DefaultWriterProps()); err != nil {
		b.Fatal(err)
	}
	return map[string]string{"csv": plain.String(), "quoted-csv": quoted.String(), "parquet": packed.String()}
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // cannot fail
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkCells gives the CPU time that it takes to turn a cell into JSON.
func BenchmarkCells(b *testing.B) {
	const cells = 2_000_000
	for _, columns := range []int{8, 500} {
		b.Run(fmt.Sprint(columns), func(b *testing.B) {
			files := madeUp(b, cells/columns, columns)
			for _, form := range []string{"csv", "quoted-csv", "parquet"} {
				read := Delimited
				if form == "parquet" {
					read = Parquet
				}
				open := func() (io.ReadCloser, error) { return inMemory{strings.NewReader(files[form]), io.NopCloser(nil)}, nil }
				b.Run(form, func(b *testing.B) {
					began := cpuTime()
					for b.Loop() {
						records := 0
						err := read(open, Options{}, func(item Item) error {
							if item.Reason == "" {
								records++
							}
							return nil
						})
						if err != nil || records != cells/columns {
							b.Fatal(records, err)
						}
					}
					b.ReportMetric(float64(cpuTime()-began)/float64(b.N*cells), "cpu-ns/cell")
				})
			}
		})
	}
}
