package config

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"

	"github.com/reprise-data/reprise/daemon/internal/spelling"
)

var topLevel = []string{"source", "link", "model", "schema", "destination", "output", "alert", "test", "constants"}

// address names a top-level block, as in model.orders.
type address struct{ kind, name string }

type declaration struct {
	block   *hclsyntax.Block
	section *section
	head    Block
}

type decoder struct {
	Diagnostics
	files    Files
	pipeline *Pipeline
	hints    spelling.Budget

	declared   map[string][]*declaration // by kind
	byAddress  map[address]*declaration
	unreadable map[address]bool // defined in a block with a syntax error: neither known nor unknown
	prose      map[int]int      // where the current block's descriptions start and end

	constants    map[string]cty.Value
	schemas      map[string]*schemaState
	schemaPath   []string // the schemas being read, outermost first
	links        map[string]*Link
	destinations map[string]*Destination
}

// Parse reads the definitions in files, and reports every error that it can
// find. It reads neither the disk nor the environment. The pipeline is never nil.
func Parse(files Files) (*Pipeline, Diagnostics) {
	p := &Pipeline{Files: files, sources: map[string]*Source{}, models: map[string]*Model{}, outputs: map[string]*Output{}}
	d := &decoder{
		files: files, pipeline: p,
		declared: map[string][]*declaration{}, byAddress: map[address]*declaration{}, unreadable: map[address]bool{},
		constants: map[string]cty.Value{}, schemas: map[string]*schemaState{},
		links: map[string]*Link{}, destinations: map[string]*Destination{},
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		d.readFile(name)
	}
	// Each kind refers only to those before it, or to its own.
	d.readConstants()
	p.Schemas = decodeAll(d, "schema", d.topSchema)
	p.Sources = decodeAll(d, "source", d.source)
	p.Links = decodeAll(d, "link", d.link)
	for _, declared := range d.declared["model"] {
		p.models[declared.head.Name] = &Model{}
	}
	p.Models = decodeAll(d, "model", d.model)
	d.checkGraph()
	p.Destinations = decodeAll(d, "destination", d.destination)
	p.Outputs = decodeAll(d, "output", d.output)
	d.checkTables()
	p.Alerts = decodeAll(d, "alert", d.alert)
	p.Tests = decodeAll(d, "test", d.test)
	return p, d.Diagnostics
}

func (b *Block) head() *Block { return b }

func decodeAll[T interface{ head() *Block }](d *decoder, kind string, decode func(*declaration) T) []T {
	var all []T
	for _, declared := range d.declared[kind] {
		d.prose = map[int]int{}
		definition := decode(declared)
		declared.head.Text = d.canonical(declared.section, rangeOf(declared.block.Range()))
		*definition.head() = declared.head
		all = append(all, definition)
	}
	return all
}

func (d *decoder) readFile(name string) {
	if len(d.files[name]) > maxFileSize {
		d.Errorf(Range{}, "File too large", "%s is over the limit of %d MiB. Split it into several files.", name, maxFileSize>>20)
		d.salvage(d.files[name])
		return
	}
	for _, s := range scan(name, d.files[name]) {
		body := d.parseSection(s)
		if body == nil {
			d.salvage(d.files.written(s.Range))
			continue
		}
		for _, a := range inOrder(body.Attributes) {
			d.Errorf(rangeOf(a.NameRange), "Attribute outside a block",
				"Move %s into the block that it belongs to. A value for expressions goes in constants { ... }.", a.Name)
		}
		for _, block := range body.Blocks {
			d.declare(s, block)
		}
	}
}

var (
	looseHeader    = regexp.MustCompile(`(?m)^\s*(\w+)(?:[ \t]*"|[ \t]+)([\pL\pN_-]+)`)
	looseConstants = regexp.MustCompile(`(?ms)^\s*constants\b.*?(?:^\}|\z)`)
	looseAttribute = regexp.MustCompile(`(?m)(?:^|[{,])\s*([\pL\pN_]+)[ \t]*[=:]`)
)

// salvage notes the names in text that cannot be parsed, so that uses of them
// elsewhere are not reported as well.
func (d *decoder) salvage(text string) {
	for _, match := range looseHeader.FindAllStringSubmatch(text, -1) {
		if kind, ok := spelling.Nearest(match[1], topLevel); ok {
			d.unreadable[address{kind, match[2]}] = true
		}
	}
	for _, block := range looseConstants.FindAllString(text, -1) {
		for _, match := range looseAttribute.FindAllStringSubmatch(block, -1) {
			d.unreadable[address{"const", match[1]}] = true
		}
	}
}

func (d *decoder) declare(s *section, block *hclsyntax.Block) {
	if !slices.Contains(topLevel, block.Type) {
		d.Errorf(rangeOf(block.TypeRange), "Unknown block", "There is no top-level block %s. %s",
			block.Type, d.suggest(block.Type, topLevel, "Use "+oneOf(topLevel)+"."))
		kind, ok := spelling.Nearest(block.Type, topLevel)
		if block.Type = kind; !ok {
			return
		}
	}
	declared := &declaration{block: block, section: s}
	if block.Type == "constants" {
		d.unlabelled(block)
		d.declared[block.Type] = append(d.declared[block.Type], declared)
		return
	}
	name, r, ok := d.label(block)
	if !ok {
		return
	}
	d.identifier(name, r)
	if first := d.byAddress[address{block.Type, name}]; first != nil {
		d.Errorf(r, "Duplicate "+block.Type, "There is already %s %q, in %s. Rename or remove one.",
			article(block.Type), name, first.head.Range.File)
		return
	}
	declared.head = Block{Name: name, Range: r}
	d.pipeline.Written = append(d.pipeline.Written, Written{block.Type, name, d.files.written(rangeOf(block.Range()))})
	d.byAddress[address{block.Type, name}] = declared
	d.declared[block.Type] = append(d.declared[block.Type], declared)
}

// suggest offers the nearest spelling of word, or else other advice.
func (d *decoder) suggest(word string, candidates []string, otherwise string) string {
	return spelling.Hint(word, d.hints.Candidates(func() []string { return candidates }), otherwise)
}

// exists reports whether a block is defined, with an error if it surely is not.
func (d *decoder) exists(a address, r Range) bool {
	if d.byAddress[a] != nil || d.unreadable[a] {
		return d.byAddress[a] != nil
	}
	names := d.hints.Candidates(func() (names []string) {
		for _, declared := range d.declared[a.kind] {
			names = append(names, declared.head.Name)
		}
		return names
	})
	advice := fmt.Sprintf("Correct the name, or add %s block of that name.", article(a.kind))
	if other := map[string]string{"source": "model", "model": "source"}[a.kind]; d.byAddress[address{other, a.name}] != nil {
		advice = fmt.Sprintf("%s.%s is %s.", other, a.name, article(other))
	}
	d.Errorf(r, "Unknown "+a.kind, "There is no %s %q. %s", a.kind, a.name, spelling.Hint(a.name, names, advice))
	return false
}

// reference reads KIND.NAME. It returns the zero address unless that block exists.
func (d *decoder) reference(e hclsyntax.Expression, kinds ...string) (address, Range) {
	if e == nil {
		return address{}, Range{}
	}
	r := rangeOf(e.Range())
	written := d.files.written(r)
	kind, name, dotted := strings.Cut(strings.Trim(written, `"`), ".")
	if !dotted {
		name = kind
	}
	if path, ok := e.(*hclsyntax.ScopeTraversalExpr); ok && len(path.Traversal) == 2 && slices.Contains(kinds, kind) {
		r.Start = r.End - len(name)
		if a := (address{kind, name}); d.exists(a, r) {
			return a, r
		}
		return address{}, r
	}
	var forms []string
	for _, kind := range kinds {
		if d.byAddress[address{kind, name}] != nil {
			forms = []string{kind + "." + name}
			break
		}
		forms = append(forms, kind+".NAME")
	}
	advice := "Write " + oneOf(forms)
	if written[0] == '"' {
		advice += ", without quotes"
	}
	d.Errorf(r, "Bad reference", "This must refer to %s. %s.", article(oneOf(kinds)), advice)
	return address{}, r
}

func (d *decoder) upstream(e hclsyntax.Expression) Upstream {
	a, r := d.reference(e, "source", "model")
	if a.kind == "source" {
		return Upstream{Source: d.pipeline.sources[a.name], Range: r}
	}
	if a.kind == "model" {
		return Upstream{Model: d.pipeline.models[a.name], Range: r}
	}
	return Upstream{Range: r}
}

// oneOf lists alternatives: "a, b or c".
func oneOf(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " or " + words[last]
}

func article(noun string) string {
	if strings.ContainsAny(noun[:1], "aeiou") {
		return "an " + noun
	}
	return "a " + noun
}
