package file_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/conformance"
)

func TestStores(t *testing.T) {
	binary, page := daemontest.Plugin(t, "file"), daemontest.ReadPage(t, "plugins/file")
	for name, start := range places {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := start(t)
			t.Run("source", func(t *testing.T) { source(t, binary, p).Test(t) })
			t.Run("jsonl", destination(binary, p, "jsonl", jsonRows).Test)
			t.Run("examples", func(t *testing.T) { examples(t, page, binary, name, p) })
			t.Run("patterns", func(t *testing.T) { patterns(t, p) })
			t.Run("round trip", func(t *testing.T) { roundTrip(t, p) })
			if p.settings["endpoint"] != nil {
				t.Run("broken downloads", func(t *testing.T) { brokenDownloads(t, p) })
				t.Run("lost replies", func(t *testing.T) { lostReplies(t, p) })
				t.Run("slow writer", func(t *testing.T) { slowWriter(t, p) })
			}
			if name == "local" {
				t.Run("parquet", destination(binary, p, "parquet", parquetRows).Test)
				kit := destination(binary, p, "csv", csvRows)
				// Only quotes set the two apart, and encoding/csv does not report them.
				kit.Limits = conformance.EmptyTextIsNull
				kit.Mistakes.Bad["path"] = binary
				t.Run("csv", kit.Test)
			}
		})
	}
}

func source(t *testing.T, binary string, p place) conformance.Source {
	var records []string
	for id := range 13 {
		records = append(records, fmt.Sprintf(`{"id":"%d","note":"two\nlines"}`, id))
	}
	lines, rows := strings.Join(records[:3], "\n")+"\n", "id,note\n6,\"two\nlines\"\n7,\"two\nlines\"\n8,\"two\nlines\"\n"
	p.put(t, "in/a.jsonl", lines)
	p.put(t, "in/b.json", "["+strings.Join(records[3:6], ",\n")+"]")
	p.put(t, "in/c.csv", rows)
	return conformance.Source{
		Binary:   binary,
		Settings: p.at("in/*"),
		Mistakes: conformance.Mistakes{Denied: p.denied, Bad: conformance.Settings{"path": p.root + "[", "format": "xml", "delimiter": "--", "encoding": "morse"}},
		Records:  records[:9],
		Add: func(t *testing.T) []string {
			p.put(t, "in/a.jsonl", lines+records[9]+"\n")
			p.put(t, "in/c.csv", rows+"10,\"two\nlines\"\n")
			p.put(t, "in/0-sorts-first.jsonl", records[11]+"\n"+records[12])
			return records[9:]
		},
	}
}

func destination(binary string, p place, format string, rowsOf func(*testing.T, []byte) []string) conformance.Destination {
	return conformance.Destination{
		Binary:   binary,
		Settings: p.at(format, "format", format),
		Mistakes: conformance.Mistakes{Denied: p.denied, Bad: conformance.Settings{"format": "xml"}},
		Read: func(t *testing.T, table sdk.Table) (rows []string) {
			for _, content := range p.under(t, format+"/"+table.Name) {
				rows = append(rows, rowsOf(t, []byte(content))...)
			}
			return rows
		},
		// Delivered files are the user's to take away. The table goes only with its state.
		Drop: func(t *testing.T, table string) {
			p.remove(t, format+"/"+table)
			p.remove(t, format+"/.reprise/"+table)
		},
	}
}

func jsonRows(_ *testing.T, content []byte) []string {
	return slices.Collect(strings.Lines(string(content)))
}

func csvRows(t *testing.T, content []byte) (rows []string) {
	// The reader would drop the CR of a line end inside a cell.
	lines, err := csv.NewReader(bytes.NewReader(bytes.ReplaceAll(content, []byte("\r\n"), []byte("\r\r\n")))).ReadAll()
	must(t, err)
	for _, line := range lines[1:] {
		row := map[string]string{}
		for i, cell := range line {
			if cell != "" {
				row[lines[0][i]] = cell
			}
		}
		text, err := json.Marshal(row)
		must(t, err)
		rows = append(rows, string(text))
	}
	return rows
}

func parquetRows(t *testing.T, content []byte) []string {
	table, err := pqarrow.ReadTable(t.Context(), bytes.NewReader(content), nil, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator)
	must(t, err)
	var lines bytes.Buffer
	for batches := array.NewTableReader(table, 0); batches.Next(); {
		must(t, array.RecordToJSON(batches.RecordBatch(), &lines))
	}
	// Arrow reads Parquet's JSON as bytes, and spells those in base64.
	return jsonRows(t, base64Text.ReplaceAllFunc(lines.Bytes(), func(quoted []byte) []byte {
		var text []byte
		if json.Unmarshal(quoted, &text) != nil || !json.Valid(text) {
			return quoted
		}
		return text
	}))
}

var base64Text = regexp.MustCompile(`"[A-Za-z0-9+/]+=*"`)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
