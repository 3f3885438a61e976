package service

import (
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/mapping"
	"github.com/reprise-data/reprise/daemon/internal/value"
	pb "github.com/reprise-data/reprise/proto/reprise/v1"
	"github.com/reprise-data/reprise/sdk/column"
)

func columnType(t column.Type) *pb.Type {
	out := &pb.Type{Kind: string(t.Kind), Required: t.Required, Fields: columnFields(t.Fields)}
	if t.Element != nil {
		out.Element = columnType(*t.Element)
	}
	t.Required = false
	out.Text = t.String()
	return out
}

func columnFields(columns []column.Column) (fields []*pb.TypeField) {
	for _, c := range columns {
		fields = append(fields, &pb.TypeField{Name: c.Name, Type: columnType(c.Type)})
	}
	return fields
}

// typeOf returns a value's type, filled in with what was seen, which may be nil.
func typeOf(t *expr.Type, seen *mapping.Seen) *pb.Type {
	// Types share their parts, so a few lines can stand for billions of fields.
	budget := typeBudget(10_000)
	return budget.tree(t, seen, 24)
}

// A typeBudget is how many more nested fields a tree may have.
type typeBudget int

func (b *typeBudget) tree(t *expr.Type, seen *mapping.Seen, depth int) *pb.Type {
	out := new(pb.Type)
	if seen != nil && (!t.Known || t.Kind == seen.Type.Kind) {
		out.Example = text(seen.Example)
	}
	if !t.Known && seen != nil && !seen.Type.Is(value.Null) {
		if out.Observed, t = true, seen.Type; t.Is(value.List) {
			t = expr.ListOf(expr.Unknown)
		}
	}
	out.Kind, out.Text, out.Open = t.KindName(), t.String(), t.Is(value.Object) && (t.Open || out.Observed)
	switch {
	case t.Is(value.List) && depth > 0:
		var element *mapping.Seen
		if seen != nil {
			element = seen.Element
		}
		if out.Element = b.tree(t.Element, element, depth-1); out.Element.Observed {
			out.Text = "list of " + out.Element.Text
		}
	case t.Is(value.Object) && (depth <= 0 || *b <= 0):
		out.Open = true
	case t.Is(value.Object):
		fields := slices.Clip(t.Fields)
		if out.Open && seen != nil {
			for _, name := range seen.Names {
				if !t.Has(name) {
					fields = append(fields, expr.Field{Name: name, Type: expr.Unknown})
				}
			}
		}
		*b -= typeBudget(len(fields))
		for _, f := range fields {
			out.Fields = append(out.Fields, &pb.TypeField{Name: text(f.Name), Type: b.tree(f.Type, seen.Field(f.Name), depth-1)})
		}
	}
	return out
}
