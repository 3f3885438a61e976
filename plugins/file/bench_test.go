package file_test

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/column"
)

var (
	sizes   = []int{100, 200_000}
	columns = []string{"id", "sku", "price", "note"}
)

func cells(i int) []string {
	return []string{fmt.Sprint(5_000_000_000_000 + i), fmt.Sprintf("sku-%05d", i%3000), fmt.Sprintf("%d.50", i%90), fmt.Sprint("Zoë, flat ", i)}
}

func orders(n int) (sdk.Table, arrow.RecordBatch) {
	table := sdk.Table{Name: "t", Mode: column.Append}
	for _, name := range columns {
		table.Columns = append(table.Columns, column.Column{Name: name, Type: column.Type{Kind: column.String}})
	}
	rows := array.NewRecordBuilder(memory.DefaultAllocator, column.Schema(table.Columns))
	for i := range n {
		for j, cell := range cells(i) {
			rows.Field(j).(*array.StringBuilder).Append(cell)
		}
	}
	return table, rows.NewRecordBatch()
}

func workbook(b testing.TB, n int) string {
	var rows, file strings.Builder
	const text = `<c t="inlineStr"><is><t>%s</t></is></c>`
	fmt.Fprintf(&rows, "<row>"+strings.Repeat(text, 4)+"</row>", columns[0], columns[1], columns[2], columns[3])
	for i := range n {
		c := cells(i)
		fmt.Fprintf(&rows, "<row><c><v>%s</v></c>"+text+"<c><v>%s</v></c>"+text+"</row>", c[0], c[1], c[2], c[3])
	}
	archive := zip.NewWriter(&file)
	for name, content := range map[string]string{
		"_rels/.rels":         `<Relationships><Relationship Type="officeDocument" Target="book.xml"/></Relationships>`,
		"book.xml":            `<workbook><sheets><sheet name="A" id="1"/></sheets></workbook>`,
		"_rels/book.xml.rels": `<Relationships><Relationship Id="1" Target="sheet.xml"/></Relationships>`,
		"sheet.xml":           "<worksheet><sheetData>" + rows.String() + "</sheetData></worksheet>",
	} {
		w, err := archive.Create(name)
		must(b, err)
		_, err = io.WriteString(w, content)
		must(b, err)
	}
	must(b, archive.Close())
	return file.String()
}

// counter takes records as cheaply as it can.
type counter struct {
	collected
	n int
}

func (c *counter) Record(sdk.Place, []byte) error { c.n++; return nil }

// BenchmarkFiles writes and reads the same records in each store and format.
func BenchmarkFiles(b *testing.B) {
	for _, store := range []string{"local", "s3", "gcs", "sftp"} {
		b.Run(store, func(b *testing.B) {
			p := places[store](b)
			for _, format := range []string{"jsonl", "csv", "parquet", "xlsx"} {
				for _, n := range sizes {
					b.Run(fmt.Sprint(format, "/", n), func(b *testing.B) { writeAndRead(b, p, format, n) })
				}
			}
		})
	}
}

func writeAndRead(b *testing.B, p place, format string, n int) {
	dir := fmt.Sprint(format, n)
	report := func(b *testing.B) { b.ReportMetric(float64(n*b.N)/b.Elapsed().Seconds(), "records/s") }
	if format == "xlsx" {
		p.put(b, dir+"/t/a.xlsx", workbook(b, n))
	} else {
		table, rows := orders(n)
		w, _, err := newDestination(b, p.at(dir, "format", format)).Open(b.Context(), table)
		must(b, err)
		var number int64
		write := func(b *testing.B) {
			number++
			must(b, w.Write(b.Context(), sdk.Commit{Store: "s", Number: number}, func(yield func(sdk.Batch, error) bool) { yield(sdk.Batch{Rows: rows}, nil) }))
		}
		b.Run("write", func(b *testing.B) {
			for b.Loop() {
				write(b)
			}
			report(b)
		})
		p.remove(b, dir+"/t")
		write(b)
	}
	b.Run("read", func(b *testing.B) {
		s := newSource(b, p.at(dir+"/t/*"))
		read := func() {
			var c counter
			if err := s.Read(b.Context(), nil, &c); err != nil || c.n != n {
				b.Fatal(c.n, err)
			}
		}
		read() // which connects, and waits for a fresh file to settle
		for b.Loop() {
			read()
		}
		report(b)
	})
}
