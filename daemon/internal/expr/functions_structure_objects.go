package expr

import (
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// objectFunctions are the part of the Structure family that works on objects.
func objectFunctions() []Function {
	return []Function{
		{
			Name:     "GET",
			Doc:      "The field of this name, found as object.name finds it, or the list of that field for a list of objects. A field that is missing or null gives the default, or null.",
			Params:   []Param{text("name"), object("object").nested(), anything("default").lazy().optional()},
			ResultOf: gottenType,
			Examples: []Example{{`GET("net", {"net": 5})`, `5`}, {`GET("tax", {"net": 5}, 0)`, `0`}, {`GET("n", [{"n": 1}, {}], 0)`, `[1, 0]`}},
			Run: func(c *Call) (value.Value, error) {
				if c.Args[0].IsNull() {
					return c.evalIfGiven(2)
				}
				name := c.Args[0].Text()
				return convertEach(c.Arena, c.Args[1], func(arena *value.Arena, v value.Value) (value.Value, error) {
					if v, err := fieldNamed(arena, v, name); err != nil || !v.IsNull() {
						return v, err
					}
					return c.evalIfGiven(2)
				})
			},
		},
		{
			Name: "KEYS", Params: []Param{object("object")}, Result: ListOf(TextType),
			Doc:      "The names of an object's fields, in their order. Null gives null.",
			Examples: []Example{{`KEYS({"net": 5, "tax": null})`, `["net", "tax"]`}},
			Run: perField(func(_ *value.Arena, object value.Value, i int) (value.Value, error) {
				return value.OfText(object.Shape().Names[i]), nil
			}),
		},
		{
			Name: "VALUES", Params: []Param{object("object")},
			Doc:      "The values of an object's fields, in their order. Null gives null.",
			ResultOf: func(args []*Type) *Type { return ListOf(anyFieldType(args[0])) },
			Examples: []Example{{`VALUES({"net": 5, "tax": null})`, `[5, null]`}},
			Run:      perField(func(_ *value.Arena, object value.Value, i int) (value.Value, error) { return object.Member(i) }),
		},
		{
			Name: "ENTRIES", Params: []Param{object("object")},
			Doc: "One object for each field, in their order, with its name as key and its value as value. Null gives null.",
			ResultOf: func(args []*Type) *Type {
				return ListOf(ObjectOf(Field{"key", TextType}, Field{"value", anyFieldType(args[0])}))
			},
			Examples: []Example{{`ENTRIES({"net": 5, "tax": 1})`, `[{"key": "net", "value": 5}, {"key": "tax", "value": 1}]`}},
			Run: perField(func(arena *value.Arena, object value.Value, i int) (_ value.Value, err error) {
				entry, members := arena.Object(entryShape)
				members[0] = value.OfText(object.Shape().Names[i])
				members[1], err = object.Member(i)
				return entry, err
			}),
		},
		{
			Name: "MERGE", Params: []Param{object("object").nested().repeated()}, ResultOf: mergedType,
			Doc: "One object with the fields of all, those in lists included. Of two fields with exactly the same name the later wins, even if it is null; " +
				"a null in place of an object is skipped.",
			Examples: []Example{{`MERGE({"a": 1, "b": 2}, {"b": 3, "c": 4})`, `{"a": 1, "b": 3, "c": 4}`}, {`MERGE([{"a": 1}, null, {"a": null}])`, `{"a": null}`}},
			Run:      mergeObjects,
		},
	}
}

var entryShape = &value.Shape{Names: []string{"key", "value"}}

// perField makes a list with one result for each field of the first argument.
func perField(result func(arena *value.Arena, object value.Value, i int) (value.Value, error)) func(*Call) (value.Value, error) {
	return unlessNull(0, func(c *Call) (value.Value, error) {
		results, err := allot(c.Arena, len(c.Args[0].Shape().Names))
		for i := 0; i < len(results) && err == nil; i++ {
			results[i], err = result(c.Arena, c.Args[0], i)
		}
		return value.OfList(results), err
	})
}

// anyFieldType is the type of a field whose name is not known.
func anyFieldType(object *Type) *Type {
	if !object.Known || object.Open || object.Declared { // a record may have more than its schema
		return &Type{Origins: object.Origins}
	}
	union := NullType
	for _, f := range object.Fields {
		union = either(union, object.Field(f.Name))
	}
	return union
}

func gottenType(args []*Type) *Type {
	object := args[1]
	for object.Is(value.List) {
		object = object.Each()
	}
	var field *Type
	if names := args[0].Texts; len(names) == 1 {
		field = object.Field(names[0])
	}
	if field == nil {
		field = &Type{Origins: anyFieldType(object).Origins}
	}
	return elementwiseType(Union(field, Union(args[2:]...)), args[1])
}

func mergedType(args []*Type) *Type {
	merged := ObjectOf()
	for _, t := range args {
		for t.Is(value.List) {
			t = t.Each()
		}
		if !t.Known {
			t = &Type{Known: true, Kind: value.Object, Open: true, Origins: t.Origins}
		}
		merged = either(merged, t)
	}
	return merged.with(func(t *Type) { t.OrList = false })
}

// A merging remembers where the fields of the last objects went, since the next ones
// mostly have the same shapes.
type merging struct {
	objects []value.Value
	shapes  []*value.Shape
	merged  *value.Shape
	places  []int // in merged, of each field of each shape
}

func mergeObjects(c *Call) (value.Value, error) {
	m := stateOf[merging](c)
	m.objects = m.objects[:0]
	err := eachLeaf(c.Arena, c.Args, func(v value.Value) error {
		v, err := takesObject.convert(c.Arena, v)
		if err != nil || v.IsNull() {
			return err
		}
		m.objects = append(m.objects, v)
		return spend(c.Arena, valueBytes*(1+len(v.Shape().Names)))
	})
	if err != nil {
		return value.Value{}, err
	}
	if m.merged == nil || !slices.EqualFunc(m.objects, m.shapes, func(v value.Value, shape *value.Shape) bool { return v.Shape() == shape }) {
		m.plan()
	}
	merged, members := c.Arena.Object(m.merged)
	places := m.places
	for _, object := range m.objects {
		for i := range object.Shape().Names {
			members[places[0]], places = value.OrFailed(object.Member(i)), places[1:]
		}
	}
	return merged, nil
}

func (m *merging) plan() {
	m.shapes, m.merged, m.places = m.shapes[:0], new(value.Shape), m.places[:0]
	places := map[string]int{}
	for _, object := range m.objects {
		shape := object.Shape()
		m.shapes, m.merged.Loose = append(m.shapes, shape), m.merged.Loose || shape.Loose
		for _, name := range shape.Names {
			place, known := places[name]
			if !known {
				place = len(places)
				places[name], m.merged.Names = place, append(m.merged.Names, name)
			}
			m.places = append(m.places, place)
		}
	}
}
