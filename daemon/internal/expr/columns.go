package expr

import (
	"fmt"

	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// columnKinds says what each kind of column holds, and which function makes it.
var columnKinds = map[column.Kind]struct {
	kind       value.Kind
	conversion string
}{
	column.String:    {value.Text, "STRING"},
	column.Enum:      {value.Text, "STRING"},
	column.UUID:      {value.Text, "toUuid"},
	column.Integer:   {value.Number, "INT"},
	column.Decimal:   {value.Number, "DECIMAL"},
	column.Float:     {value.Float, "FLOAT"},
	column.Boolean:   {value.Bool, "BOOL"},
	column.Date:      {value.Date, "DATE"},
	column.Datetime:  {value.Datetime, "DATETIME"},
	column.Timestamp: {value.Timestamp, "TIMESTAMP"},
}

// TypeOfColumn returns the type of a column's values. Declared is for a source's schema.
func TypeOfColumn(c column.Type, declared bool) *Type {
	t := &Type{Known: true, Kind: columnKinds[c.Kind].kind, Declared: declared}
	switch {
	case c.Kind == column.JSON:
		return Unknown
	case c.Kind == column.UUID:
		t.Narrow = c.Kind
	case c.Kind.IsGeometry():
		t.Kind, t.Narrow = value.Geometry, c.Kind
	case c.Kind == column.List:
		t.Kind, t.Element = value.List, TypeOfColumn(*c.Element, declared)
	case c.Kind == column.Object:
		t.Kind = value.Object
		for _, f := range c.Fields {
			t.Add(f.Name, TypeOfColumn(f.Type, declared))
		}
	}
	return t
}

// Misfit says why values of type t are known not to fit a column, or returns "".
func (t *Type) Misfit(c column.Type) string {
	if !t.Known || t.Kind == value.Null || c.Kind == column.JSON {
		return ""
	}
	if t.Texts != nil && c.Kind != column.List {
		fit := value.FitTo(c, new(value.Arena))
		for _, text := range t.Texts {
			if _, err := fit(value.OfText(text)); err != nil {
				return Sentence(err)
			}
		}
		return ""
	}
	wanted := TypeOfColumn(c, false)
	switch {
	case c.Kind == column.List && (t.Kind == value.List || t.OrList):
		return within("In its elements", t.Each().Misfit(*c.Element))
	case c.Kind == column.Object && t.Kind == value.Object:
		for _, f := range c.Fields {
			field := t.Field(f.Name)
			if field == nil && f.Type.Required {
				return fmt.Sprintf("The value has no field %s, which is required.", f.Name)
			}
			if field != nil && field.Misfit(f.Type) != "" {
				return within("In its field "+f.Name, field.Misfit(f.Type))
			}
		}
		return ""
	case t.Kind.IsNumeric() && wanted.Kind.IsNumeric():
		return ""
	case t.Kind == wanted.Kind && (wanted.Narrow == "" || t.Narrow == wanted.Narrow || t.Narrow == "" && t.Kind == value.Geometry):
		return ""
	}
	c.Required = false
	return fmt.Sprintf("The value is %s, but the type is %s. %s", an(t), c, t.remedy(c))
}

func (t *Type) remedy(c column.Type) string {
	switch conversion := t.converter(c); {
	case c.Kind == column.List:
		return "Make a list of it with [ ]."
	case t.Kind == value.List:
		return "Take one value from it, with FIRST, SUM or JOIN, or make a row of each element with an iterator."
	case t.Kind == value.Object && conversion != "":
		return "Take one of its fields, or convert it with " + conversion + "."
	case t.Kind == value.Object:
		return "Take one of its fields."
	case conversion != "":
		return "Convert it with " + conversion + "."
	}
	return "Change the expression or the type."
}

// converter names the function that is meant for making a column's values of a t, or returns "".
func (t *Type) converter(c column.Type) string {
	switch {
	case t.Kind == value.Object && c.Kind == column.String:
		return "TO_JSON"
	case t.Kind == value.Geometry && c.Kind == column.String:
		return "TO_WKT"
	case t.Kind == value.Text && c.Kind.IsGeometry():
		return "GEOMETRY"
	case t.Kind >= value.Geometry:
		return ""
	}
	return columnKinds[c.Kind].conversion
}

func within(place, misfit string) string {
	if misfit == "" {
		return ""
	}
	return place + ": " + misfit
}

// an names a type with its article.
func an(t *Type) string {
	switch {
	case t.Narrow == "" && (t.Kind == value.Text || t.Kind == value.Null):
		return t.String()
	case t.Kind == value.Object:
		return "an object"
	}
	return "a " + t.String()
}
