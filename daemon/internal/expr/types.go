package expr

import (
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// A Type is what is known of a value before any record is seen. Types are immutable,
// and a value of any type may be null.
type Type struct {
	Known bool
	Kind  value.Kind
	// OrList says that the value may also be a list of such values, as the result of
	// working element by element on a value of unknown type.
	OrList bool
	// Declared says that only a source's schema vouches for the type, so that the
	// value may be text that spells it.
	Declared bool
	// Narrow is column.UUID for such a text, or the kind of a geometry, if known.
	Narrow column.Kind
	// Texts are the constants that the value is one of, if it is always a text constant.
	Texts []string

	Element *Type   // of a list
	Fields  []Field // of an object; only Add appends to them
	Open    bool    // the object may have other fields, of unknown type
	places  value.NameIndex

	Origins []Origin
}

// The types without parts.
var (
	Unknown       = &Type{}
	NullType      = Of(value.Null)
	BoolType      = Of(value.Bool)
	NumberType    = Of(value.Number)
	FloatType     = Of(value.Float)
	TextType      = Of(value.Text)
	DateType      = Of(value.Date)
	DatetimeType  = Of(value.Datetime)
	TimestampType = Of(value.Timestamp)
	GeometryType  = Of(value.Geometry)
	UUIDType      = &Type{Known: true, Kind: value.Text, Narrow: column.UUID}
)

// Of returns the type of values of a kind without parts.
func Of(kind value.Kind) *Type { return &Type{Known: true, Kind: kind} }

// ListOf returns the type of lists of element.
func ListOf(element *Type) *Type { return &Type{Known: true, Kind: value.List, Element: element} }

// ObjectOf returns the type of objects with exactly these fields.
func ObjectOf(fields ...Field) *Type {
	t := Of(value.Object)
	for _, f := range fields {
		t.Add(f.Name, f.Type)
	}
	return t
}

// Is reports whether t is known to be of this kind.
func (t *Type) Is(kind value.Kind) bool { return t.Known && t.Kind == kind }

func (t *Type) String() string {
	switch {
	case !t.Known:
		return "unknown"
	case t.Narrow != "":
		return string(t.Narrow)
	case t.Kind == value.List && t.Element.Known && t.Element.Kind != value.Null:
		return "list of " + t.Element.String()
	}
	return t.Kind.String()
}

// with returns a changed copy of t.
func (t *Type) with(change func(*Type)) *Type {
	changed := *t
	change(&changed)
	return &changed
}

// orList returns the type of a value that is a t, or a list of them.
func (t *Type) orList() *Type {
	if t.Is(value.List) {
		return &Type{Origins: t.Origins}
	}
	return t.with(func(t *Type) { t.OrList = t.Known })
}

// Each returns the type of the elements of a list. Any other type stands for itself.
func (t *Type) Each() *Type {
	if !t.Is(value.List) {
		return t
	}
	return t.Element.with(func(each *Type) { each.Origins = mergeOrigins(each.Origins, t.Origins) })
}

// Field returns the type of a field, or nil if there cannot be such a field.
func (t *Type) Field(name string) *Type {
	switch {
	case t.Is(value.Null):
		return t
	case t.Is(value.List):
		if field := t.Each().Field(name); field != nil {
			return ListOf(field)
		}
		return nil
	case t.Known && t.Kind != value.Object:
		return nil
	}
	field := Unknown
	if i := t.Position(name); i >= 0 {
		field = t.Fields[i].Type
	} else if t.Known && !t.Open {
		return nil
	}
	if len(field.Origins) == 0 {
		field = field.with(func(field *Type) { field.Origins = descend(t.Origins, name) })
	}
	if t.OrList {
		return field.orList()
	}
	return field
}

// Union returns the type of a value that has one of these types.
func Union(types ...*Type) *Type {
	switch len(types) {
	case 0:
		return NullType
	case 1:
		return types[0]
	}
	half := len(types) / 2 // one at a time, hundreds of sources would copy their origins over and over
	return either(Union(types[:half]...), Union(types[half:]...))
}

func either(a, b *Type) *Type {
	if a == b {
		return a
	}
	t := &Type{Origins: mergeOrigins(a.Origins, b.Origins)}
	switch {
	case a.Is(value.Null):
		return b.with(func(b *Type) { b.Origins = t.Origins })
	case b.Is(value.Null):
		return a.with(func(a *Type) { a.Origins = t.Origins })
	case !a.Known || !b.Known || a.Kind != b.Kind && (!a.Kind.IsNumeric() || !b.Kind.IsNumeric()):
		return t
	}
	t.Known, t.Kind = true, a.Kind
	t.OrList, t.Declared, t.Open = a.OrList || b.OrList, a.Declared || b.Declared, a.Open || b.Open
	if a.Narrow == b.Narrow || b.Texts != nil {
		t.Narrow = a.Narrow
	} else if a.Texts != nil {
		t.Narrow = b.Narrow
	}
	if a.Texts != nil && b.Texts != nil {
		t.Texts = slices.Compact(slices.Sorted(slices.Values(slices.Concat(a.Texts, b.Texts))))
	}
	if t.Kind == value.List {
		t.Element = either(a.Element, b.Element)
	}
	for _, side := range [...]struct{ own, other *Type }{{a, b}, {b, a}} {
		for _, f := range side.own.Fields {
			if i, loose := t.find(f.Name); i >= 0 && loose == 0 {
				t.Fields[i].Type = either(t.Fields[i].Type, f.Type)
				continue
			}
			if side.other.Open && !side.other.Has(f.Name) {
				f.Type = either(f.Type, Unknown)
			}
			t.Add(f.Name, f.Type)
		}
	}
	return t
}

// orElement is either for the elements of a list, whose constants are data if there are many.
func orElement(elements, next *Type) *Type {
	if elements = either(elements, next); len(elements.Texts) > 64 {
		return TextType
	}
	return elements
}

// TypeOf returns the type of a constant.
func TypeOf(v value.Value) *Type {
	switch v.Kind() {
	case value.Text:
		return &Type{Known: true, Kind: value.Text, Texts: []string{v.Text()}}
	case value.Geometry:
		return &Type{Known: true, Kind: value.Geometry, Narrow: v.GeometryKind()}
	case value.List:
		element := NullType
		for _, e := range v.List() {
			element = orElement(element, TypeOf(e))
		}
		return ListOf(element)
	case value.Object:
		t := ObjectOf()
		for i, name := range v.Shape().Names {
			member, _ := v.Member(i) // a constant has no failed member
			t.Add(name, TypeOf(member))
		}
		return t
	}
	return Of(v.Kind())
}
