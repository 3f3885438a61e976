package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

func init() {
	declare(Text,
		Function{
			Name: "CONCAT", Also: []string{"CONCATENATE"}, ResultOf: concatType, Check: checkConcat,
			Doc:    "The values as one text, in which null is empty. Given lists, it makes one list of their elements.",
			Params: []Param{anything("value").repeated()},
			Examples: []Example{
				{`CONCAT("Ada", " ", "Lovelace")`, `"Ada Lovelace"`},
				{`CONCAT("#", 1001, null)`, `"#1001"`},
				{`CONCAT([1], null, [2, 3])`, `[1, 2, 3]`},
			},
			Run: concat,
		},
		Function{
			Name: "stringConcat", Result: TextType,
			Doc:      "The values as one text, with the separator between them. Nulls are skipped; empty texts are not.",
			Params:   []Param{text("separator"), text("value").repeated()},
			Examples: []Example{{`stringConcat(" ", "Ada", null, "Lovelace")`, `"Ada Lovelace"`}, {`stringConcat("-", "", 1)`, `"-1"`}},
			Run:      func(c *Call) (value.Value, error) { return joinTexts(c.Arena, c.Args[0].Text(), c.Args[1:]) },
		},
		Function{
			Name: "JOIN", Result: TextType,
			Doc:      "The elements of a list as one text, with the separator between them. Nulls are skipped, and an empty list gives empty text.",
			Params:   []Param{text("separator"), list("list")},
			Examples: []Example{{`JOIN(", ", ["red", null, "blue"])`, `"red, blue"`}, {`JOIN(", ", [])`, `""`}, {`JOIN(", ", null)`, `null`}},
			Run: func(c *Call) (value.Value, error) {
				if c.Args[1].IsNull() {
					return value.Value{}, nil
				}
				return joinTexts(c.Arena, c.Args[0].Text(), c.Args[1].List())
			},
		},
		Function{
			Name: "SPLIT", Scalar: true, Result: ListOf(TextType),
			Doc: "The parts of the text between separators, empty ones included. " +
				"Empty text has no parts, and an empty separator gives each character.",
			Params: []Param{text("text"), text("separator")},
			Examples: []Example{
				{`SPLIT("red, blue", ", ")`, `["red", "blue"]`},
				{`SPLIT("a,,b", ",")`, `["a", "", "b"]`},
				{`SPLIT("", ",")`, `[]`},
				{`SPLIT("añ", "")`, `["a", "ñ"]`},
			},
			Run: func(c *Call) (value.Value, error) {
				s, separator := c.Args[0].Text(), c.Args[1].Text()
				if s == "" {
					return value.OfList(nil), nil
				}
				parts, err := allot(c.Arena, strings.Count(s, separator)+1)
				if err != nil {
					return value.Value{}, err
				}
				parts = parts[:0]
				for part := range strings.SplitSeq(s, separator) {
					parts = append(parts, value.OfText(part))
				}
				return value.OfList(parts), nil
			},
		},
	)
}

func concat(c *Call) (more value.Value, err error) {
	start, values := c.Args[0], c.Args
	if c.tails.takes(start) {
		values = values[1:]
	}
	if slices.ContainsFunc(c.Args, func(v value.Value) bool { return v.Kind() == value.List }) {
		if start.Kind() != value.List {
			return concatLists(c.Arena, c.Args)
		}
		more, err = concatLists(c.Arena, values)
	} else {
		more, err = joinTexts(c.Arena, "", values)
	}
	if err != nil || len(values) == len(c.Args) {
		return more, err
	}
	return c.tails.join(c.Arena, start, more)
}

// joinTexts joins the values that are not null.
func joinTexts(arena *value.Arena, separator string, values []value.Value) (_ value.Value, err error) {
	size := 0
	for _, v := range values {
		if !v.IsNull() {
			size += len(separator)
		}
		if v.Kind() == value.Text {
			size += len(v.Text())
		}
	}
	if err := Afford(arena, size); err != nil {
		return value.Value{}, err
	}
	built, between := arena.Scratch(), ""
	for _, v := range values {
		if v.IsNull() {
			continue
		}
		built, between = append(built, between...), separator
		if v.Kind() == value.Text {
			built = append(built, v.Text()...)
			continue
		}
		if built, err = value.AppendText(built, v); err == nil {
			err = Afford(arena, len(built)) // a number such as 1e999 is long
		}
		if err != nil {
			return value.Value{}, err
		}
	}
	return arena.Text(built), nil
}

var errConcatMixed = errors.New("lists can be joined only to lists; make text of a list with JOIN, or a list of a value with [ ]")

func concatLists(arena *value.Arena, lists []value.Value) (value.Value, error) {
	n := 0
	for _, v := range lists {
		if v.Kind() == value.List {
			n += len(v.List())
		} else if !v.IsBlank() {
			return value.Value{}, fmt.Errorf("%s is not a list: %w", v, errConcatMixed)
		}
	}
	elements, err := allot(arena, n)
	if err != nil {
		return value.Value{}, err
	}
	elements = elements[:0]
	for _, v := range lists {
		if v.Kind() == value.List {
			elements = append(elements, v.List()...)
		}
	}
	return value.OfList(elements), nil
}

func isListType(t *Type) bool { return t.Is(value.List) }

func neverList(t *Type) bool {
	return t.Known && t.Kind != value.Null && t.Kind != value.List && !t.OrList
}

func checkConcat(args []*Type) error {
	if slices.ContainsFunc(args, isListType) && slices.ContainsFunc(args, neverList) {
		return errConcatMixed
	}
	if i := slices.IndexFunc(args, func(t *Type) bool { return neverList(t) && t.Kind >= value.Geometry }); i >= 0 {
		return fmt.Errorf("%s is not text; convert it with TO_JSON", an(args[i]))
	}
	return nil
}

func concatType(args []*Type) *Type {
	elements := make([]*Type, len(args))
	for i, t := range args {
		elements[i] = t.Each()
	}
	switch element := Union(elements...); {
	case slices.ContainsFunc(args, isListType):
		return ListOf(element)
	case slices.ContainsFunc(args, neverList), element.Is(value.Null):
		return TextType
	case element.Is(value.Text):
		return TextType.orList()
	}
	return Unknown
}
