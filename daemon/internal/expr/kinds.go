package expr

import (
	"github.com/reprise-data/reprise/daemon/internal/value"
	"github.com/reprise-data/reprise/sdk/column"
)

// This file sums up the checker's rules by kind, for editors that must know them ahead.

// KindName names a type without its parts, in the words of schemas where those have one.
func (t *Type) KindName() string {
	switch {
	case !t.Known:
		return "unknown"
	case t.Narrow != "":
		return string(t.Narrow)
	case t.Kind == value.Text:
		return string(column.String)
	}
	return t.Kind.String()
}

// ColumnKinds returns a column type of each kind.
func ColumnKinds() (types []column.Type) {
	for _, kind := range []column.Kind{
		column.String, column.Integer, column.Decimal, column.Float, column.Boolean, column.Date, column.Datetime, column.Timestamp,
		column.UUID, column.JSON, column.Enum, column.Point, column.LineString, column.Polygon, column.MultiPoint,
		column.MultiLineString, column.MultiPolygon, column.GeometryCollection, column.List, column.Object,
	} {
		types = append(types, column.Type{Kind: kind, Precision: column.MaxPrecision, Scale: 9, Element: &column.Type{Kind: column.JSON}})
	}
	return types
}

// ValueKinds returns a type of each kind.
func ValueKinds() []*Type {
	types := []*Type{
		Unknown, NullType, TextType, NumberType, FloatType, BoolType, DateType, DatetimeType, TimestampType, UUIDType,
		ListOf(Unknown), ObjectOf(), GeometryType,
	}
	for _, c := range ColumnKinds() {
		if c.Kind.IsGeometry() {
			types = append(types, TypeOfColumn(c, false))
		}
	}
	return types
}

// Conversion names the function of one argument that makes a value fit a column. It
// returns "" if the value fits already, or if there is no such function.
func (t *Type) Conversion(c column.Type) string {
	// What the checker lets through may still fail on every record, as a date would in INT.
	switch to := columnKinds[c.Kind].kind; {
	case t.Misfit(c) == "", t.Kind == value.Text && t.Narrow != "":
	case t.Kind == value.Text, t.Kind >= value.Geometry, to == value.Text && c.Kind != column.UUID, t.Kind.IsTime() && to.IsTime(),
		t.Kind.IsNumeric() && (to == value.Bool || to == value.Timestamp):
		return t.converter(c)
	}
	return ""
}

// Takes says what a parameter takes, for people.
func (p Param) Takes() string {
	if p.takes == nil {
		return "anything"
	}
	return p.takes.noun
}

// IsLambda reports whether the parameter takes a lambda.
func (p Param) IsLambda() bool { return p.takes == takesLambda }

// Accepts reports whether argument i may be of a type, if its elements may.
func (f *Function) Accepts(i int, t *Type) bool {
	p := f.Params[i]
	return p.takes == nil || p.IsLambda() || !t.Known || t.Kind == value.Null || p.takes.accepts.has(t.Kind) ||
		t.Kind == value.List && (p.isNested || f.Scalar && i == 0)
}

// UsualResult returns the type of the result for one value of unknown type in each parameter.
func (f *Function) UsualResult() *Type {
	args := make([]*Type, len(f.Params))
	for i := range args {
		args[i] = Unknown
	}
	return f.elementType(args)
}
