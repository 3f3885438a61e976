package starter

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/sdk/column"
)

// A page is HCL being written. config.Format indents and aligns it.
type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

func (p *page) comment(text string) {
	const width = 92
	for paragraph := range strings.Lines(text) {
		line := "#"
		for word := range strings.SplitSeq(strings.TrimSuffix(paragraph, "\n"), " ") {
			if line != "#" && utf8.RuneCountInString(line+word) > width {
				p.line("%s", line)
				line = "#"
			}
			line += " " + word
		}
		p.line("%s", line)
	}
}

func quoteAll(texts []string) string {
	var quoted []string
	for _, text := range texts {
		quoted = append(quoted, config.Quote(text))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

func (p *Pipeline) format(file string, with settings, id identity, fields []*field, destination string) string {
	var out page
	out.comment("A first pipeline for " + show(file) + ", from a sample of its records.\n" +
		"Every record is stored as it came. After a change, `reprise plan` shows what it does to the rows, and `reprise deploy --replay` maps them again.")
	out.line("\nsource %q {\nplugin = \"file\"\n", p.Name)
	out.comment(id.why + "\nCheck this before the first run: it cannot change once records are stored.")
	out.line("identity = %s", quoteAll(id.parts))
	if id.versionBy != "" {
		out.line("version_by = %s", config.Quote(id.versionBy))
	}
	out.line("\nconfig {\n# A pattern such as \"in/*.csv\" also reads the files that come later.")
	out.line("path = %s", config.Quote(with["path"].(string)))
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(with))) { // records before keep
		switch setting := with[name].(type) {
		case string:
			if name != "path" {
				out.line("%s = %s", name, config.Quote(setting))
			}
		case []string:
			out.line("%s = %s", name, quoteAll(setting))
		default:
			out.line("%s = %v", name, setting)
		}
	}
	out.line("}\n}\n")

	out.comment("The model gives each field its name and its type. `reprise functions` lists what an expr can call. A new field also needs a column in the schema below.")
	out.line("model %[1]q {\ninput \"source\" { from = source.%[1]s }\n", p.Name)
	out.members(fields)
	out.line("}\n")

	out.comment("The table's columns. A record with a value that does not fit is listed by `reprise errors`.")
	out.line("schema %q {", p.Name)
	out.columns(p.Columns)
	out.line("}\n")

	if p.Database != "" {
		out.line("destination %q {\nplugin = \"duckdb\"\nconfig { path = %q }\n}\n", destination, p.Database)
	}
	out.comment("Each column takes the model's field of the same name.")
	out.line("output %[1]q {\nfrom = model.%[1]s\ndestination = destination.%[2]s\nschema = schema.%[1]s", p.Name, destination)
	if i := slices.IndexFunc(fields, func(f *field) bool { return f.members != nil && f.columnType.Kind == column.List }); i >= 0 {
		out.comment(fmt.Sprintf("For a row per element, write another output with iterator = \"%s.%s\".", p.Name, fields[i].name))
	}
	out.line("}")
	return config.Format(out.String())
}

func (p *page) members(fields []*field) {
	for _, f := range fields {
		p.comment(f.comment)
		switch {
		case f.members == nil:
			p.line("field %q { expr = %s }", f.name, config.Quote(f.expr))
			continue
		case f.columnType.Kind == column.List:
			p.line("array %q {\nover = %s", f.name, config.Quote(f.path))
		default:
			p.line("object %q {", f.name)
		}
		p.members(f.members)
		p.line("}")
	}
}

func (p *page) columns(columns []column.Column) {
	for _, c := range columns {
		switch t := c.Type; {
		case t.Kind == column.Object:
			p.line("%s = object({", c.Name)
			p.columns(t.Fields)
			p.line("})")
		case t.Kind == column.List && t.Element.Kind == column.Object:
			p.line("%s = list(object({", c.Name)
			p.columns(t.Element.Fields)
			p.line("}))")
		default:
			p.line("%s = %s", c.Name, t)
		}
	}
}
