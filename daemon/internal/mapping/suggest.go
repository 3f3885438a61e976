package mapping

import (
	"slices"
	"strings"
	"unicode"

	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// A candidate is a path that a column could be read from.
type candidate struct {
	path  string
	names []string // of its steps, folded; the first is its root
	t     *expr.Type
	// whole has all the names below the root as one, and pair the last two.
	whole, pair string
}

// Suggest returns an expression for each column that has a likely source among some
// names, which come in the order of preference, and "" for the others. It would rather
// be silent than wrong: two equally likely sources give none.
func Suggest(columns []column.Column, names []*Name) []string {
	var all []candidate
	for _, name := range names {
		all = candidates(all, candidate{path: name.Name, names: []string{fold(name.Name)}, t: name.Type}, name.Seen)
	}
	suggestions := make([]string, len(columns))
	for i, col := range columns {
		best, wanted := 0, fold(col.Name)
		var chosen candidate
		for _, c := range all {
			score := c.likeness(wanted)
			if score == 0 || score < best {
				continue
			}
			text := c.path
			if conversion := c.t.Conversion(col.Type); conversion != "" {
				text = conversion + "(" + text + ")"
			} else if c.t.Misfit(col.Type) != "" {
				continue
			}
			if score > best {
				best, chosen, suggestions[i] = score, c, text
			} else if c.names[0] == chosen.names[0] {
				suggestions[i] = ""
			}
		}
	}
	return suggestions
}

// candidates adds a path, and those in the objects below it.
func candidates(all []candidate, c candidate, seen *Seen) []candidate {
	const deepest, most = 5, 20_000
	if !c.t.Known && seen != nil && !seen.Type.Is(value.Null) {
		if c.t = seen.Type; c.t.Is(value.List) {
			c.t = expr.ListOf(expr.Unknown)
		} else if c.t.Is(value.Object) {
			c.t = &expr.Type{Known: true, Kind: value.Object, Open: true}
		}
	}
	if all = append(all, c); !c.t.Is(value.Object) || len(c.names) == deepest {
		return all
	}
	fields := c.t.FieldNames()
	if c.t.Open && seen != nil {
		fields = append(fields, slices.DeleteFunc(slices.Clone(seen.Names), c.t.Has)...)
	}
	for _, name := range fields {
		if len(all) < most {
			all = candidates(all, c.field(name), seen.Field(name))
		}
	}
	return all
}

func (c candidate) field(name string) candidate {
	folded := fold(name)
	return candidate{expr.FieldOf(c.path, name), append(slices.Clip(c.names), folded), c.t.Field(name), c.whole + folded, c.names[len(c.names)-1] + folded}
}

// likeness scores a path against a column's folded name; 0 is none. Shorter paths win ties.
func (c candidate) likeness(wanted string) int {
	last, score := c.names[len(c.names)-1], 0
	switch {
	case wanted == "":
	case c.whole == wanted, len(c.names) == 1 && last == wanted && !c.t.Is(value.Object):
		score = 4
	case len(c.names) == 1:
	case c.pair == wanted: // customer.id for customer_id
		score = 3
	case last == wanted:
		score = 2
	case len(wanted) >= 6 && oneLetterMore(last, wanted): // a slip or a plural
		score = 1
	}
	return max(score*10-len(c.names), 0)
}

// oneLetterMore reports whether either is the other with a letter added.
func oneLetterMore(a, b string) bool {
	if len(a) < len(b) {
		a, b = b, a
	}
	if len(a) != len(b)+1 {
		return false
	}
	i := 0
	for i < len(b) && a[i] == b[i] {
		i++
	}
	return a[i+1:] == b[i:] && !unicode.IsDigit(rune(a[i]))
}

// fold makes orderId, order_id and "Order ID" the same.
func fold(name string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), "")
}
