package access

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/config"
	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/store"
)

// editable lists the kinds of block that editors change. Any other is for admins.
var editable = []string{"model", "link", "schema", "output", "test", "constants"}

// MayChange fails unless the caller may have a pipeline compiled while a revision, which
// may be nil, runs. Below admin, all that can reach the machine must be as an admin has
// deployed it, whether the difference comes from a draft or from the config folder.
func (c *Caller) MayChange(running *store.Revision, p *config.Pipeline) error {
	var files config.Files
	if running != nil {
		files = running.Files
	}
	if c.Role == Admin || maps.Equal(files, p.Files) {
		return nil
	}
	deployed, _ := config.Parse(files)
	before, after := reservedIn(deployed), reservedIn(p)
	parts := maps.Clone(before)
	maps.Copy(parts, after)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		was, is := before[name], after[name]
		// An input that is newly read, or no longer, has a reader that differs.
		if was.text != is.text && (was.text != "" && is.text != "" || !parts[name].input) {
			return Denied(fmt.Sprintf("%s differs from the running revision, and only an admin may change %s; "+
				"undo that, or have an admin deploy it (the token %s has the %s role)", name, parts[name].why, c.Name, c.Role))
		}
	}
	return nil
}

// MayDraft fails unless the caller may send these files whole. Below admin they must hold
// no block of an admin's, not even an unchanged one: to let that pass would confirm a guess
// at the secrets in it.
func (c *Caller) MayDraft(files config.Files) error {
	if c.Role == Admin || len(files) == 0 {
		return nil
	}
	p, _ := config.Parse(files)
	var names []string
	for _, block := range p.Written {
		if !slices.Contains(editable, block.Kind) {
			names = append(names, block.Kind+"."+block.Name)
		}
	}
	if names == nil {
		return nil
	}
	return Denied(fmt.Sprintf("the draft's files hold %.500s, and only an admin may write blocks of that kind; "+
		"send edits, or files without them (the token %s has the %s role)", strings.Join(names, ", "), c.Name, c.Role))
}

// reserved holds the parts of a pipeline that only admins change, by name.
type reserved map[string]part

type part struct {
	text, why string
	input     bool // it is reserved only because of what reads it
}

func reservedIn(p *config.Pipeline) reserved {
	r := reserved{}
	for _, block := range p.Written {
		if !slices.Contains(editable, block.Kind) {
			r.add(p, block.Kind+"."+block.Name, part{block.Text, "blocks of that kind", false})
		}
	}
	// Python is no sandbox, and it may act on its input, so its input is reserved too.
	const python = "Python, or what Python reads"
	var feed func(*config.Model)
	feed = func(m *config.Model) {
		if m == nil || r["model."+m.Name].text != "" {
			return
		}
		all := expressions(m.Members, m.Filter)
		r.add(p, "model."+m.Name, part{meaning(m.Block, m.Schema, all), python, !slices.ContainsFunc(all, expr.IsPython)})
		for _, input := range m.Inputs {
			if feed(input.From.Model); input.Link != nil {
				keys := slices.Concat(input.Link.Sides[0].Key, input.Link.Sides[1].Key)
				r.add(p, "link."+input.Link.Name, part{meaning(input.Link.Block, nil, expressions(nil, keys...)), python, true})
			}
		}
	}
	for _, m := range p.Models {
		if slices.ContainsFunc(expressions(m.Members, m.Filter), expr.IsPython) {
			feed(m)
		}
	}
	for _, o := range p.Outputs {
		if all := expressions(o.Fields, o.Filter, o.Iterator); slices.ContainsFunc(all, expr.IsPython) {
			r.add(p, "output."+o.Name, part{meaning(o.Block, o.Schema, all), python, false})
			feed(o.From.Model)
		}
	}
	return r
}

var constantUse = regexp.MustCompile(`\bconst\b(?:\s*\.\s*([\pL\pN_]+)(\s*\()?)?`)

// add reserves a block, and the constants that it may read.
func (r reserved) add(p *config.Pipeline, name string, block part) {
	r[name] = block
	for _, use := range constantUse.FindAllStringSubmatch(block.text, -1) {
		// const["x"], and Python's const.get("x"), may read any.
		read := use[1]
		if use[2] != "" {
			read = ""
		}
		var values []string
		for _, constant := range p.Constants {
			if read == "" || strings.EqualFold(read, constant.Name) {
				values = append(values, constant.Name+"="+constant.JSON)
			}
		}
		r[strings.TrimSuffix("const."+read, ".")] = part{fmt.Sprint(values), "a constant that sources, settings or Python read", true}
	}
}

// meaning spells all that decides what a block gives.
func meaning(b config.Block, schema *config.Schema, expressions []string) string {
	text := b.Text + "\n" + strings.Join(expressions, "\n")
	if schema != nil {
		text += fmt.Sprint("\n", schema.Columns)
	}
	return text
}

// expressions returns the texts of members, at any depth, and of others that may be nil.
func expressions(members []*config.Member, others ...*config.Expr) (texts []string) {
	for _, e := range others {
		if e != nil {
			texts = append(texts, e.Text)
		}
	}
	for _, m := range members {
		texts = append(texts, expressions(m.Members, m.Expr)...)
	}
	return texts
}
