package value

import (
	"errors"
	"fmt"
	"strings"

	"github.com/reprise-data/reprise/sdk/column"
)

// A Fit converts a value to a column's type, or says why it does not fit. A decimal
// gets exactly the column's scale, JSON becomes its text, and an object has exactly
// the type's fields. A Fit belongs to one goroutine.
type Fit func(v Value) (Value, error)

var errRequired = errors.New("a value is required, but it is null")

// FitTo returns the Fit of a type, which keeps what it makes in the arena.
func FitTo(t column.Type, a *Arena) Fit {
	fit := fitKind(t, a)
	if !t.Required {
		return fit
	}
	return func(v Value) (Value, error) {
		v, err := fit(v)
		if err == nil && v.kind == Null {
			err = errRequired
		}
		return v, err
	}
}

func fitKind(t column.Type, a *Arena) Fit {
	switch t.Kind {
	case column.String:
		return func(v Value) (Value, error) { return AsText(a, v) }
	case column.Integer:
		return fitInteger
	case column.Decimal:
		return func(v Value) (Value, error) { return fitDecimal(v, t.Precision, t.Scale) }
	case column.Float:
		return AsFloat
	case column.Boolean:
		return AsBool
	case column.Date:
		return func(v Value) (Value, error) { return AsTime(v, Date) }
	case column.Datetime:
		return func(v Value) (Value, error) { return AsTime(v, Datetime) }
	case column.Timestamp:
		return func(v Value) (Value, error) { return AsTime(v, Timestamp) }
	case column.UUID:
		return AsUUID
	case column.JSON:
		return unlessBlank(func(v Value) (Value, error) {
			text, err := AppendJSON(a.Scratch(), v)
			return a.Text(text), err
		})
	case column.Enum:
		return fitEnum(t.Values, a)
	case column.List:
		return unlessBlank(fitList(*t.Element, a))
	case column.Object:
		return unlessBlank(fitObject(t.Fields, a))
	}
	return func(v Value) (Value, error) {
		v, err := AsGeometry(v)
		if err == nil && v.kind == Geometry && v.GeometryKind() != t.Kind {
			err = fmt.Errorf("a %s does not fit a %s column", v.GeometryKind(), t.Kind)
		}
		return v, err
	}
}

func unlessBlank(fit Fit) Fit {
	return func(v Value) (Value, error) {
		if v.IsBlank() {
			return Value{}, nil
		}
		return fit(v)
	}
}

// AsFloat returns a number, or text that reads as one, as a Float. Null and blank
// text give null.
func AsFloat(v Value) (Value, error) {
	v, err := AsNumber(v)
	if err != nil || v.kind != Number {
		return v, err
	}
	f, err := v.Float64()
	if err != nil {
		return Value{}, err
	}
	return OfFloat(f)
}

func fitInteger(v Value) (Value, error) {
	v, err := AsNumber(v)
	if err != nil || v.kind == Null {
		return v, err
	}
	n, err := v.Int()
	return OfInt(n), err
}

func fitDecimal(written Value, precision, scale int) (Value, error) {
	v, err := AsNumber(written)
	if err != nil || v.kind == Null {
		return v, err
	}
	if v.kind == Float {
		v = OfNumberText(v.numberText())
	}
	if !v.isSmall() || v.scale() > scale {
		if v, err = Round(v, scale, HalfAwayFromZero); err != nil && !errors.Is(err, errTooManyDigits) {
			return v, err
		}
	}
	if v.isSmall() && scale <= smallDigits {
		units, ok := multiply(v.n, powersOfTen[scale-v.scale()])
		if ok && (precision > smallDigits || magnitude(units) < uint64(powersOfTen[precision])) {
			return small(units, scale), nil
		}
	}
	whole, fraction, _ := strings.Cut(v.numberText(), ".")
	if err != nil || len(strings.TrimLeft(whole, "-0")) > precision-scale {
		return Value{}, fmt.Errorf("%s has too many digits for decimal(%d, %d)", written, precision, scale)
	}
	if scale > 0 {
		whole += "." + fraction + strings.Repeat("0", scale-len(fraction))
	}
	return OfNumberText(whole), nil
}

func fitEnum(values []string, a *Arena) Fit {
	listed := make(map[string]bool, len(values))
	for _, text := range values {
		listed[text] = true
	}
	return func(v Value) (Value, error) {
		v, err := AsText(a, v)
		switch {
		case err != nil, v.kind == Text && listed[v.Text()]:
			return v, err
		case v.IsBlank():
			return Value{}, nil
		}
		return Value{}, fmt.Errorf("%s is not one of %s", v, column.Type{Kind: column.Enum, Values: values})
	}
}

// fitList takes one object as a list of one, and fitObject an empty list as null. The
// array expression gives those where a record has one element, or lacks the object.
func fitList(of column.Type, a *Arena) Fit {
	fit := FitTo(of, a)
	return func(v Value) (_ Value, err error) {
		if v.kind == Object && of.Kind == column.Object {
			v = OfList(append(a.Values(1)[:0], v))
		}
		if v.kind != List {
			return Value{}, Mismatch(v, "a list")
		}
		elements := a.Values(int(v.n))
		for i, element := range v.List() {
			if elements[i], err = fit(element); err != nil {
				return Value{}, fmt.Errorf("element %d: %w", i+1, err)
			}
		}
		return OfList(elements), nil
	}
}

func fitObject(fields []column.Column, a *Arena) Fit {
	shape, keys, fits := new(Shape), make([]Key, len(fields)), make([]Fit, len(fields))
	for i, field := range fields {
		shape.Names = append(shape.Names, field.Name)
		keys[i].Name, fits[i] = field.Name, FitTo(field.Type, a)
	}
	return func(v Value) (Value, error) {
		if v.kind == List && v.n == 0 {
			return Value{}, nil
		}
		if v.kind != Object {
			return Value{}, Mismatch(v, "an object")
		}
		object, members := a.Object(shape)
		for i := range keys {
			member, err := keys[i].Get(a, v)
			if err == nil {
				members[i], err = fits[i](member)
			}
			if err != nil {
				return Value{}, fmt.Errorf("field %s: %w", keys[i].Name, err)
			}
		}
		return object, nil
	}
}
