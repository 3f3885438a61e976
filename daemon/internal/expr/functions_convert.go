package expr

import (
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

func init() {
	declare(Convert,
		conversion(TextType, takesText, value.AsText, Function{
			Name: "STRING", Also: []string{"toString"},
			Doc:      "A number, time or boolean as text; null stays null. Several values give a list.",
			Examples: []Example{{`STRING(12.5)`, `"12.5"`}, {`STRING(true, null, 7)`, `["true", null, "7"]`}, {`STRING([1, 2])`, `["1", "2"]`}},
		}),
		conversion(NumberType, takesCondition.as("a number"), convertInt, Function{
			Name: "INT", Also: []string{"toInt"},
			Doc:      "A whole number, with any fraction cut off; true is 1, and blank text is null. Several values give a list.",
			Examples: []Example{{`INT("42")`, `42`}, {`INT(3.9, -3.9, true, "")`, `[3, -3, 1, null]`}, {`INT("many")`, `error: not a number`}},
		}),
		conversion(NumberType, takesCondition.as("a number"), convertDecimal, Function{
			Name: "DECIMAL", Also: []string{"toNumber"},
			Doc:      "An exact number, from any spelling that has one meaning; blank text is null. Several values give a list.",
			Examples: []Example{{`DECIMAL("1,234.50")`, `1234.50`}, {`DECIMAL("7,5", "2e3", " ")`, `[7.5, 2000, null]`}, {`DECIMAL("7,500")`, `error: PARSE_NUMBER`}},
		}),
		conversion(FloatType, takesCondition.as("a number"), convertFloat, Function{
			Name:     "FLOAT",
			Doc:      "The nearest floating-point number, which makes all arithmetic on it approximate; blank text is null. Several values give a list.",
			Examples: []Example{{`FLOAT("2.5")`, `2.5`}, {`FLOAT(0.1) + 0.2`, `0.30000000000000004`}},
		}),
		conversion(BoolType, takesCondition.as("true or false"), direct(value.AsBool), Function{
			Name:     "BOOL",
			Doc:      `True or false, read as a condition is, except that null and blank text are null. Several values give a list.`,
			Examples: []Example{{`BOOL("TRUE")`, `true`}, {`BOOL(0, 2, "0", "")`, `[false, true, false, null]`}, {`BOOL("maybe")`, `error: not true or false`}},
		}),
		Function{
			Name: "toUuid", Scalar: true, Result: UUIDType,
			Doc:    "A UUID in lower case with hyphens, from text with or without them. Blank text is null.",
			Params: []Param{text("text")},
			Examples: []Example{
				{`toUuid("0F8FAD5BD9CB469FA16570867728950E")`, `"0f8fad5b-d9cb-469f-a165-70867728950e"`},
				{`toUuid("0f8fad5b")`, `error: not a UUID`},
			},
			Run: func(c *Call) (value.Value, error) { return value.AsUUID(c.Args[0]) },
		},
		Function{
			Name: "PARSE_NUMBER", Scalar: true, Result: NumberType,
			Doc: `The number in a text whose decimal mark is "." or ",". Thousands separators and one currency sign are dropped, ` +
				"blank text is null, and a number stays as it is.",
			Params: []Param{{Name: "text", takes: takesWrittenNumber}, prepared("decimal_mark", decimalMark)},
			Examples: []Example{
				{`PARSE_NUMBER("7,500", ".")`, `7500`}, {`PARSE_NUMBER(["7,500", "-1.299,00 €", 1.125], ",")`, `[7.500, -1299.00, 1.125]`},
				{`PARSE_NUMBER("-$12.50", ".")`, `-12.50`}, {`PARSE_NUMBER("12.5", ",")`, `error: not a number`},
			},
			Run: func(c *Call) (v value.Value, err error) {
				if v = c.Args[0]; v.Kind() == value.Text {
					if v, err = value.ParseNumber(withoutCurrency(v.Text()), c.Prepared(1).(byte)); err != nil {
						return v, err
					}
				}
				return value.AsDecimal(v)
			},
		},
		Function{
			Name: "PARSE_JSON", Scalar: true, Result: Unknown,
			Doc:      "The value that a JSON text spells, with every digit of its numbers. Blank text is null.",
			Params:   []Param{text("text")},
			Examples: []Example{{`PARSE_JSON('{"tags": ["new", "gift"]}').tags[2]`, `"gift"`}, {`PARSE_JSON("")`, `null`}, {`PARSE_JSON("[1,")`, `error: invalid JSON`}},
			Run: func(c *Call) (value.Value, error) {
				if c.Args[0].IsBlank() {
					return value.Value{}, nil
				}
				// The densest JSON makes a value of every two bytes.
				if err := Afford(c.Arena, len(c.Args[0].Text())*valueBytes/2); err != nil {
					return value.Value{}, err
				}
				return stateOf[value.JSONReader](c).Read(c.Arena, c.Args[0].Text())
			},
		},
		Function{
			Name: "TO_JSON", Result: TextType,
			Doc:      "Any value as JSON text, without spaces. Null stays null.",
			Params:   []Param{anything("value")},
			Examples: []Example{{`TO_JSON({"sizes": [1, 2.50, null]})`, `"{\"sizes\":[1,2.50,null]}"`}, {`TO_JSON(null)`, `null`}},
			Run: func(c *Call) (value.Value, error) {
				if c.Args[0].IsNull() {
					return value.Value{}, nil
				}
				json, err := value.AppendJSON(c.Arena.Scratch(), c.Args[0])
				if err == nil {
					err = Afford(c.Arena, len(json))
				}
				if err != nil {
					return value.Value{}, err
				}
				return c.Arena.Text(json), nil
			},
		},
	)
}

// conversion completes a function that converts one value, each element of a list,
// or several values into a list.
func conversion(to *Type, from *takes, convert func(*value.Arena, value.Value) (value.Value, error), f Function) Function {
	f.Params = []Param{Param{Name: "value", takes: from}.nested().repeated()}
	f.ResultOf = func(args []*Type) *Type {
		if len(args) == 1 {
			return elementwiseType(to, args[0])
		}
		return elementwiseType(to, ListOf(Union(args...)))
	}
	f.Run = func(c *Call) (value.Value, error) {
		if len(c.Args) == 1 {
			return convertEach(c.Arena, c.Args[0], convert)
		}
		return convertEach(c.Arena, value.OfList(c.Args), convert)
	}
	return f
}

// as returns what takes the same kinds under another name.
func (t takes) as(noun string) *takes { t.noun = noun; return &t }

func boolAsNumber(v value.Value) value.Value {
	switch {
	case v.Kind() != value.Bool:
		return v
	case v.Bool():
		return value.OfInt(1)
	}
	return value.OfInt(0)
}

func convertDecimal(_ *value.Arena, v value.Value) (value.Value, error) {
	return value.AsDecimal(boolAsNumber(v))
}

func convertFloat(_ *value.Arena, v value.Value) (value.Value, error) {
	return value.AsFloat(boolAsNumber(v))
}

func convertInt(_ *value.Arena, v value.Value) (value.Value, error) {
	v, err := value.AsNumber(boolAsNumber(v))
	if err != nil || v.IsNull() {
		return v, err
	}
	if v, err = value.Round(v, 0, value.TowardZero); err != nil {
		return v, err
	}
	return value.AsDecimal(v)
}

// takesWrittenNumber leaves text as it is written.
var takesWrittenNumber = &takes{"text or a number", numeric, numeric, func(_ *value.Arena, v value.Value) (value.Value, error) { return v, nil }}

func decimalMark(text string) (byte, error) {
	if text != "." && text != "," {
		return 0, errors.New(`the decimal mark is "." or ","`)
	}
	return text[0], nil
}

// withoutCurrency drops a currency sign that follows a number, or precedes its digits.
func withoutCurrency(written string) string {
	i := strings.IndexFunc(written, func(r rune) bool { return r == '$' || r >= utf8.RuneSelf && unicode.Is(unicode.Sc, r) })
	if i < 0 {
		return written
	}
	_, width := utf8.DecodeRuneInString(written[i:])
	before, after := strings.TrimSpace(written[:i]), strings.TrimSpace(written[i+width:])
	if digitsBefore := strings.Trim(before, "+-−") != ""; digitsBefore == (after != "") {
		return written
	}
	return before + after
}
