package expr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

func init() {
	overList := []Param{lambda("lambda"), list("list")}
	declare(Structure,
		Function{
			Name: "MAP", Params: overList, Binds: bindsElement,
			Doc:      "The lambda's result for each element. A null list gives null.",
			ResultOf: func(args []*Type) *Type { return ListOf(args[0]) },
			Examples: []Example{{`MAP(each * 2, [1, 2, null])`, `[2, 4, null]`}, {`MAP(LAMBDA({"id": n}, n), [7])`, `[{"id": 7}]`}},
			Run:      unlessNull(1, mapList),
		},
		Function{
			Name: "FLATMAP", Params: overList, Binds: bindsElement,
			Doc:      "The lambda's lists for all elements, joined into one. A null result adds nothing, and any other value adds itself.",
			ResultOf: func(args []*Type) *Type { return ListOf(args[0].Each()) },
			Examples: []Example{{`FLATMAP(each.tags, [{"tags": ["a", "b"]}, {}, {"tags": ["c"]}])`, `["a", "b", "c"]`}},
			Run: unlessNull(1, func(c *Call) (value.Value, error) {
				lists, err := mapList(c)
				if err != nil {
					return lists, err
				}
				return flatten(c.Arena, lists.List())
			}),
		},
		Function{
			Name: "FILTER", Params: overList, Binds: bindsElement, Check: givesCondition, ResultOf: listLike(1),
			Doc:      "The elements for which the lambda is true. Null is false, and a null list gives null.",
			Examples: []Example{{`FILTER(each > 1, [1, 2, null, 3])`, `[2, 3]`}},
			Run: unlessNull(1, func(c *Call) (value.Value, error) {
				return keepIf(c, c.Args[1].List(), c.holdsFor)
			}),
		},
		quantifier("ANY", "Whether the lambda is true for some element; it stops at the first. For an empty or null list it is false.", true,
			Example{`ANY(each > 2, [1, 2, 3])`, `true`}, Example{`ANY(each > 2, [])`, `false`}),
		quantifier("ALL", "Whether the lambda is true for every element; it stops at the first that is not. For an empty or null list it is true.", false,
			Example{`ALL(each > 0, [1, 2, null])`, `false`}, Example{`ALL(each > 0, [])`, `true`}),
		Function{
			Name: "SORT_BY", Binds: bindsElement, ResultOf: listLike(1),
			Doc:    "The elements in the order that SORT gives to the lambda's results. Ties keep their order, so sorting twice sorts by two keys.",
			Params: []Param{lambda("lambda").compared(), list("list"), prepared("order", isDescending).optional()},
			Check:  func(args []*Type) error { return checkOrder(args[0]) },
			Examples: []Example{
				{`SORT_BY(each.n, [{"n": 2}, {"n": 1}])`, `[{"n": 1}, {"n": 2}]`},
				{`SORT_BY(each % 10, [11, 5, 21], "desc")`, `[5, 11, 21]`},
			},
			Run: unlessNull(1, func(c *Call) (value.Value, error) {
				keys, err := mapList(c)
				if err != nil {
					return keys, err
				}
				return sortList(c, 1, keys.List())
			}),
		},
		Function{
			Name: "GROUP_BY", Params: overList, Binds: bindsElement,
			Doc: "One object for each different result of the lambda, in order of appearance, with that result as key and its elements as items. " +
				"Keys differ as in UNIQUE, so null is a group of its own.",
			ResultOf: func(args []*Type) *Type {
				return ListOf(ObjectOf(Field{"key", args[0]}, Field{"items", ListOf(args[1].Each())}))
			},
			Examples: []Example{{`GROUP_BY(each % 2, [1, 2, 3])`, `[{"key": 1, "items": [1, 3]}, {"key": 0, "items": [2]}]`}},
			Run:      unlessNull(1, groupBy),
		},
		Function{
			Name: "REDUCE", carries: true,
			Doc:    "Carries a value through a list: the lambda gets the value so far and the next element, and gives the new value. An empty or null list gives the start.",
			Params: []Param{lambda("lambda"), list("list"), anything("start")},
			Binds: func(others []*Type) []*Type {
				// The value so far has the type of the lambda's own body, which is not yet known.
				return []*Type{{Origins: Union(others[0].Each(), others[1]).Origins}, others[0].Each()}
			},
			ResultOf: func(args []*Type) *Type { return Union(args[0], args[2]) },
			Examples: []Example{{`REDUCE(LAMBDA(price * (1 - off), price, off), [0.1, 0.5], 100)`, `45.00`}, {`REDUCE(LAMBDA(a + b, a, b), [], 7)`, `7`}},
			Run: func(c *Call) (v value.Value, err error) {
				v = c.Args[2]
				for i, list := 0, c.Args[1].List(); i < len(list) && err == nil; i++ {
					v, err = c.Apply(v, list[i])
				}
				return v, err
			},
		},
		Function{
			Name:     "FLATTEN",
			Doc:      "The lists in a list joined into one, one level deep. A null among them is a missing list and adds nothing; any other value adds itself.",
			Params:   []Param{list("list")},
			ResultOf: func(args []*Type) *Type { return ListOf(args[0].Each().Each()) },
			Examples: []Example{{`FLATTEN([[1, 2], null, [3, null], 4])`, `[1, 2, 3, null, 4]`}, {`FLATTEN([[[1]], [[2]]])`, `[[1], [2]]`}},
			Run:      unlessNull(0, func(c *Call) (value.Value, error) { return flatten(c.Arena, c.Args[0].List()) }),
		},
		Function{
			Name: "ELEMENT", ResultOf: elementOfFirst,
			Doc:      "The element at a position, as in list[position]: 1 is the first and -1 the last. Past the end is null, and 0 is an error.",
			Params:   []Param{list("list"), integer("position")},
			Examples: []Example{{`ELEMENT(["a", "b", "c"], -1)`, `"c"`}, {`ELEMENT(["a"], 2)`, `null`}},
			Run:      unlessNull(0, func(c *Call) (value.Value, error) { return element(c.Args[0], c.Args[1]) }),
		},
		Function{
			Name: "INDEX", Result: NumberType,
			Doc:      "The position of the first element that equals the value, as == decides, or 0 if none does.",
			Params:   []Param{list("list").searched(), anything("value").compared()},
			Examples: []Example{{`INDEX(["a", "b", "b"], "b")`, `2`}, {`INDEX(["a"], "z")`, `0`}},
			Run: func(c *Call) (value.Value, error) {
				position, err := c.positionIn(0, c.Args[1])
				return value.OfInt(int64(position)), err
			},
		},
		Function{
			Name: "FIRST", Params: []Param{list("list")}, ResultOf: elementOfFirst,
			Doc:      "The first element, even if it is null. An empty or null list gives null.",
			Examples: []Example{{`FIRST(["a", "b"])`, `"a"`}, {`FIRST([])`, `null`}},
			Run:      unlessNull(0, func(c *Call) (value.Value, error) { return element(c.Args[0], value.OfInt(1)) }),
		},
		Function{
			Name: "LAST", Params: []Param{list("list")}, ResultOf: elementOfFirst,
			Doc:      "The last element, even if it is null. An empty or null list gives null.",
			Examples: []Example{{`LAST(["a", "b"])`, `"b"`}, {`LAST([])`, `null`}},
			Run:      unlessNull(0, func(c *Call) (value.Value, error) { return element(c.Args[0], value.OfInt(-1)) }),
		},
		Function{
			Name: "SLICE", ResultOf: listLike(0),
			Doc: "The elements from one position to another, both included, or to the end. " +
				"Positions count from 1, or from -1 at the end, and may lie past either end.",
			Params:   []Param{list("list"), integer("from"), integer("to").optional()},
			Examples: []Example{{`SLICE(["a", "b", "c", "d"], 2, 3)`, `["b", "c"]`}, {`SLICE([1, 2, 3], -2)`, `[2, 3]`}, {`SLICE([1, 2], 3, 9)`, `[]`}},
			Run:      sliceList,
		},
		Function{
			Name: "SORT", ResultOf: listLike(0),
			Doc: `The elements in "asc" (the default) or "desc" order, with null and blank text last either way. ` +
				"Texts sort as numbers if all of them read as one, else by character, capitals first.",
			Params: []Param{list("list").compared(), prepared("order", isDescending).optional()},
			Check:  func(args []*Type) error { return checkOrder(args[0].Each()) },
			Examples: []Example{
				{`SORT([3, null, 1, 2])`, `[1, 2, 3, null]`}, {`SORT(["9", "10", "2"], "desc")`, `["10", "9", "2"]`},
				{`SORT(["9", "10", "a", "B"])`, `["10", "9", "B", "a"]`},
			},
			Run: unlessNull(0, func(c *Call) (value.Value, error) {
				keys, err := copyOf(c.Arena, c.Args[0])
				if err != nil {
					return value.Value{}, err
				}
				return sortList(c, 0, keys)
			}),
		},
		Function{
			Name: "UNIQUE", Params: []Param{list("list")}, ResultOf: listLike(0),
			Doc:      `The first of each different element, in their order. 1, 1.0 and "1" are the same, but "01" is not; lists and objects are compared part by part.`,
			Examples: []Example{{`UNIQUE(["b", "a", "b", null, null])`, `["b", "a", null]`}, {`UNIQUE([{"x": 1, "y": 2}, {"y": 2, "x": 1.0}])`, `[{"x": 1, "y": 2}]`}},
			Run: unlessNull(0, func(c *Call) (value.Value, error) {
				seen := numberingOf(c)
				return keepIf(c, c.Args[0].List(), func(v value.Value) (bool, error) {
					_, isNew, err := seen.of(c.Arena, v)
					return isNew, err
				})
			}),
		},
		Function{
			Name: "REVERSE", Params: []Param{list("list")}, ResultOf: listLike(0),
			Doc:      "The elements from last to first. A null list gives null.",
			Examples: []Example{{`REVERSE([1, 2, 3])`, `[3, 2, 1]`}},
			Run: unlessNull(0, func(c *Call) (value.Value, error) {
				elements, err := copyOf(c.Arena, c.Args[0])
				slices.Reverse(elements)
				return value.OfList(elements), err
			}),
		},
		Function{
			Name:     "ZIP",
			Doc:      "For each position, a list of the elements that the lists have there. They must be equally long; a null list has null at every position.",
			Params:   []Param{list("list").repeated()},
			ResultOf: func(args []*Type) *Type { return ListOf(ListOf(Union(args...).Each())) },
			Examples: []Example{{`ZIP(["a", "b"], [1, 2])`, `[["a", 1], ["b", 2]]`}, {`ZIP([1, 2], [1])`, `error: differ in length`}},
			Run:      zipLists,
		},
		Function{
			Name: "LOOKUP", Scalar: true, seesNull: true,
			Doc: "The value at the position where keys holds the key, as == decides. " +
				"With no such position it is the default, or null; two are an error.",
			Params:   []Param{anything("key").compared(), list("keys").searched(), list("values"), anything("default").lazy().optional()},
			ResultOf: func(args []*Type) *Type { return Union(args[2].Each(), Union(args[3:]...)) },
			Examples: []Example{
				{`LOOKUP("DE", ["FR", "DE"], [20, 19])`, `19`}, {`LOOKUP(["FR", "US"], ["FR", "DE"], [20, 19], 0)`, `[20, 0]`},
				{`LOOKUP("a", ["a", "a"], [1, 2])`, `error: positions 1 and 2`},
			},
			Run: lookUp,
		},
	)
	declare(Structure, objectFunctions()...)
}

func bindsElement(others []*Type) []*Type { return []*Type{others[0].Each()} }
func elementOfFirst(args []*Type) *Type   { return args[0].Each() }

// listLike gives the type of a list of the elements of argument i.
func listLike(i int) func([]*Type) *Type {
	return func(args []*Type) *Type { return ListOf(args[i].Each()) }
}

func givesCondition(args []*Type) error {
	if !args[0].CanBeCondition() {
		return fmt.Errorf("the lambda gives %s, which is neither true nor false", an(args[0]))
	}
	return nil
}

func checkOrder(t *Type) error {
	if !haveOrder(t, t) {
		return fmt.Errorf("%s has no order; use SORT_BY with one of its parts", an(t))
	}
	return nil
}

// unlessNull makes the result null if argument i is.
func unlessNull(i int, run func(*Call) (value.Value, error)) func(*Call) (value.Value, error) {
	return func(c *Call) (value.Value, error) {
		if c.Args[i].IsNull() {
			return value.Value{}, nil
		}
		return run(c)
	}
}

func copyOf(arena *value.Arena, list value.Value) ([]value.Value, error) {
	elements, err := allot(arena, len(list.List()))
	copy(elements, list.List())
	return elements, err
}

// mapList applies the lambda to each element of the second argument.
func mapList(c *Call) (value.Value, error) {
	elements := c.Args[1].List()
	results, err := allot(c.Arena, len(elements))
	for i := 0; i < len(results) && err == nil; i++ {
		results[i], err = c.Apply(elements[i])
	}
	if err == nil {
		err = hold(c.Arena, results...)
	}
	return value.OfList(results), err
}

// holdsFor reads the lambda's result for v as a condition.
func (c *Call) holdsFor(v value.Value) (bool, error) {
	v, err := c.Apply(v)
	if err != nil {
		return false, err
	}
	return value.Truth(v)
}

func keepIf(c *Call, elements []value.Value, keep func(value.Value) (bool, error)) (value.Value, error) {
	kept, err := allot(c.Arena, len(elements))
	kept = kept[:0]
	for i := 0; i < len(elements) && err == nil; i++ {
		var wanted bool
		if wanted, err = keep(elements[i]); wanted {
			kept = append(kept, elements[i])
		}
	}
	return value.OfList(kept), err
}

// quantifier declares a function whose answer is decisive once the lambda's is.
func quantifier(name, doc string, decisive bool, examples ...Example) Function {
	return Function{
		Name: name, Doc: doc, Examples: examples, Result: BoolType,
		Params: []Param{lambda("lambda"), list("list")}, Binds: bindsElement, Check: givesCondition,
		Run: func(c *Call) (value.Value, error) {
			for _, v := range c.Args[1].List() {
				if truth, err := c.holdsFor(v); err != nil || truth == decisive {
					return value.OfBool(decisive), err
				}
			}
			return value.OfBool(!decisive), nil
		},
	}
}

func flatten(arena *value.Arena, lists []value.Value) (value.Value, error) {
	n := 0
	for _, v := range lists {
		if n++; v.Kind() == value.List {
			n += len(v.List())
		}
	}
	flat, err := allot(arena, n)
	if err != nil {
		return value.Value{}, err
	}
	flat = flat[:0]
	for _, v := range lists {
		if v.Kind() == value.List {
			flat = append(flat, v.List()...)
		} else if !v.IsNull() {
			flat = append(flat, v)
		}
	}
	return value.OfList(flat), nil
}

func lookUp(c *Call) (value.Value, error) {
	key, keys, values, found := c.Args[0], c.Args[1], c.Args[2], -1
	_, err := commonLength(keys, values)
	if err == nil {
		err = c.eachMatch(1, key, func(i int) (bool, error) {
			if found >= 0 {
				return false, fmt.Errorf("the key %s is at positions %d and %d; use FILTER for all, or SUMIF for their total", key, found+1, i+1)
			}
			found = i
			return true, nil
		})
	}
	switch {
	case err != nil:
		return value.Value{}, err
	case found < 0:
		return c.evalIfGiven(3)
	}
	return elementOrSelf(values, found), nil
}

func sliceList(c *Call) (value.Value, error) {
	if slices.ContainsFunc(c.Args, value.Value.IsNull) {
		return value.Value{}, nil
	}
	elements := c.Args[0].List()
	n := int64(len(elements))
	ends := [2]int64{1, n}
	for i := range c.Args[1:] {
		if ends[i] = c.Int(i + 1); ends[i] == 0 {
			return value.Value{}, errPositionZero
		} else if ends[i] < 0 {
			ends[i] += n + 1
		}
	}
	if from, to := max(ends[0], 1), min(ends[1], n); from <= to {
		return value.OfList(elements[from-1 : to]), nil
	}
	return value.OfList(nil), nil
}

func isDescending(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "asc", "ascending":
		return false, nil
	case "desc", "descending":
		return true, nil
	}
	return false, errors.New(`the order is "asc" or "desc"`)
}

// sortList sorts argument i by the keys, which it overwrites. The next argument is the order.
func sortList(c *Call, i int, keys []value.Value) (value.Value, error) {
	if err := makeOrderable(keys); err != nil {
		return value.Value{}, err
	}
	by := order{descending: len(c.Args) > i+1 && !c.Args[i+1].IsNull() && c.Prepared(i+1).(bool)}
	places := stateOf[[]int](c)
	*places = (*places)[:0]
	for place := range keys {
		*places = append(*places, place)
	}
	slices.SortFunc(*places, func(a, b int) int { return cmp.Or(by.compare(keys[a], keys[b]), a-b) })
	for to, from := range *places {
		keys[to] = c.Args[i].List()[from]
	}
	return value.OfList(keys), by.err
}

var groupShape = &value.Shape{Names: []string{"key", "items"}}

func groupBy(c *Call) (value.Value, error) {
	keys, err := mapList(c)
	if err != nil {
		return keys, err
	}
	type group struct {
		key  value.Value
		size int
		next []value.Value // where its next element goes
	}
	seen, groups, groupOf := numberingOf(c), make([]group, 0, 16), make([]int, 0, 64)
	for _, key := range keys.List() {
		number, isNew, err := seen.of(c.Arena, key)
		if err != nil {
			return value.Value{}, err
		}
		if isNew {
			groups = append(groups, group{key: key})
		}
		groups[number].size++
		groupOf = append(groupOf, number)
	}
	objects := c.Arena.Values(len(groups))
	for i := range groups {
		object, members := c.Arena.Object(groupShape)
		groups[i].next = c.Arena.Values(groups[i].size)
		objects[i], members[0], members[1] = object, groups[i].key, value.OfList(groups[i].next)
	}
	for i, v := range c.Args[1].List() {
		g := &groups[groupOf[i]]
		g.next[0], g.next = v, g.next[1:]
	}
	return value.OfList(objects), nil
}

func zipLists(c *Call) (value.Value, error) {
	n, err := commonLength(c.Args...)
	if err == nil {
		err = hold(c.Arena, c.Args...)
	}
	if err != nil || n < 0 {
		return value.Value{}, err
	}
	rows, err := allot(c.Arena, n*(1+len(c.Args)))
	if err != nil {
		return value.Value{}, err
	}
	rows, cells := rows[:n], rows[n:]
	for i := range rows {
		for j, list := range c.Args {
			cells[j] = elementOrSelf(list, i)
		}
		rows[i], cells = value.OfList(cells[:len(c.Args)]), cells[len(c.Args):]
	}
	return value.OfList(rows), nil
}
