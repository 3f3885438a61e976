package source

import (
	"fmt"
	"path"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/go-json-experiment/json"
	"github.com/zeebo/xxh3"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/reprise-data/reprise/plugins/file/format"
	"github.com/reprise-data/reprise/plugins/file/store"
	"github.com/reprise-data/reprise/sdk"
)

// Settings are the settings of a file source.
type Settings struct {
	Path         string        `setting:"path,required" doc:"The files to read: a name, or a pattern with * and **; local, or after s3://, gs:// or sftp://."`
	Format       string        `setting:"format" oneof:"json,jsonl,csv,tsv,xlsx,parquet" doc:"How to read the files. By default their extensions say."`
	Records      string        `setting:"records" doc:"JSON: the path of the records inside an envelope, such as payload.orders."`
	Keep         []string      `setting:"keep" doc:"JSON: the paths of envelope fields to copy into each record."`
	Delimiter    string        `setting:"delimiter" doc:"Delimited text: the character between cells. By default it is found."`
	HeaderRow    int           `setting:"header_row" doc:"Delimited text, Excel: the header's line, from 1. By default it is found."`
	Encoding     string        `setting:"encoding" doc:"The encoding of files with no byte-order mark, such as windows-1252. By default UTF-8."`
	DecimalMark  string        `setting:"decimal_mark" doc:"Delimited text, Excel: a comma or a point. Numbers are then stored in plain form."`
	Sheet        string        `setting:"sheet" doc:"Excel: the name of the sheet. By default the only one that has a table."`
	LoadTotals   bool          `setting:"load_totals" doc:"Delimited text, Excel: take a last row of totals for a record."`
	Settle       time.Duration `setting:"settle" default:"1s" json:"-" doc:"How long a file must be unchanged before a last line that has no line end, or all of a snapshot, is taken as whole."`
	store.Access `json:"-"`
}

// readers holds the formats by extension.
var readers = map[string]format.Reader{
	"json": format.JSON, "jsonl": format.JSON, "ndjson": format.JSON, "geojson": format.JSON,
	"csv": format.Delimited, "tsv": format.Delimited, "tab": format.Delimited, "psv": format.Delimited, "txt": format.Delimited,
	"xlsx": format.Excel, "xlsm": format.Excel, "xls": format.Excel, "xlsb": format.Excel, "ods": format.Excel,
	"parquet": format.Parquet, "parq": format.Parquet, "pq": format.Parquet,
}

// options checks the settings, and returns those that readers need.
func (s Settings) options() (format.Options, error) {
	o := format.Options{Records: s.Records, Keep: s.Keep, HeaderRow: int64(s.HeaderRow), Sheet: s.Sheet, LoadTotals: s.LoadTotals}
	if s.Delimiter == `\t` || strings.EqualFold(s.Delimiter, "tab") {
		s.Delimiter = "\t"
	}
	switch {
	case s.Path == "":
		return o, sdk.Blame("path", `it is empty; name the files, such as "in/*.csv"`)
	case !doublestar.ValidatePattern(s.Path):
		return o, sdk.Blame("path", `it is not a valid pattern; put \ before a bracket or a brace that is part of a name`)
	case s.Format != "" && readers[s.Format] == nil:
		return o, sdk.Blame("format", "it must be json, jsonl, csv, tsv, xlsx or parquet")
	case len(s.Delimiter) > 1 || strings.ContainsAny(s.Delimiter, "\" \r\n\x00"):
		return o, sdk.Blame("delimiter", `it must be one ASCII character other than a quote, a space or a line end, such as ";" or "\t"`)
	case s.HeaderRow < 0:
		return o, sdk.Blame("header_row", "lines are counted from 1")
	case s.DecimalMark != "" && s.DecimalMark != "," && s.DecimalMark != ".":
		return o, sdk.Blame("decimal_mark", `it must be "," or "."`)
	}
	if s.Delimiter != "" {
		o.Delimiter = s.Delimiter[0]
	}
	if s.DecimalMark != "" {
		o.DecimalMark = s.DecimalMark[0]
	}
	var err error
	if o.Encoding, err = findEncoding(s.Encoding); err != nil {
		return o, err
	}
	return o, s.checkKeep()
}

func (s Settings) checkKeep() error {
	if len(s.Keep) > 0 && s.Records == "" {
		return sdk.Blame("keep", "it copies fields from an envelope, so it needs records to say where the records are")
	}
	overlap := func(a, b string) bool { return strings.HasPrefix(a+".", b+".") || strings.HasPrefix(b+".", a+".") }
	for i, kept := range s.Keep {
		if format.KeptName(kept) == "" {
			return sdk.Blame("keep", `%q is not a path such as "payload.id"`, kept)
		}
		if overlap(kept, s.Records) {
			return sdk.Blame("keep", "%s overlaps the records at %s; name a field beside them", kept, s.Records)
		}
		for _, other := range s.Keep[:i] {
			if overlap(kept, other) {
				return sdk.Blame("keep", "%s overlaps %s; keep only the outer one", kept, other)
			}
			if name := format.KeptName(kept); name == format.KeptName(other) {
				return sdk.Blame("keep", "%s and %s would both be the field %s; keep the object that holds one of them", other, kept, name)
			}
		}
	}
	return nil
}

// findEncoding takes the names that browsers know, then those of the registry.
// It returns nil for UTF-8.
func findEncoding(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	found, err := htmlindex.Get(strings.Replace(strings.ToLower(name), "latin-", "latin", 1))
	if err != nil {
		found, _ = ianaindex.IANA.Encoding(name) // nil if it is unknown or has no decoder
	}
	switch found {
	case nil, encoding.Replacement:
		return nil, sdk.Blame("encoding", `%q is not known; some that are: "windows-1252", "iso-8859-15", "utf-16le", "shift_jis"`, name)
	case unicode.UTF8:
		return nil, nil
	}
	return found, nil
}

// fingerprint hashes the settings that decide what is found in a file. Those
// that are unset are left out, so that a new setting changes no fingerprint.
func (s Settings) fingerprint() uint64 {
	s.Path = ""
	text, _ := json.Marshal(s, json.OmitZeroStructFields(true)) // text and numbers cannot fail
	return xxh3.Hash(text)
}

// reader returns the format of the file with this name.
func (s Settings) reader(name string) (format.Reader, error) {
	if s.Format != "" {
		return readers[s.Format], nil
	}
	if decompressors[extension(name)] != nil {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	if read := readers[extension(name)]; read != nil {
		return read, nil
	}
	return nil, fmt.Errorf(`its extension does not say how to read it: set format to "json", "csv", "xlsx" or "parquet", or narrow the path %q`, s.Path)
}

func extension(name string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) }
