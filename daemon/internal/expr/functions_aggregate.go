package expr

import (
	"fmt"
	"slices"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

func init() {
	numbers := []Param{number("number").nested().repeated()}
	declare(Aggregate,
		Function{
			Name: "SUM", Params: numbers, ResultOf: numberOrFloat,
			Doc:      "The total of the numbers, those in lists included. Null and blank text are skipped, and the sum of nothing is 0.",
			Examples: []Example{{`SUM([19.99, 5, null])`, `24.99`}, {`SUM("1.5", [2, [3]], "")`, `6.5`}, {`SUM(null)`, `0`}},
			Run: func(c *Call) (value.Value, error) {
				sum, _, err := combineNumbers(c, value.OfInt(0), value.Add)
				return sum, err
			},
		},
		Function{
			Name:     "SUMIF",
			Doc:      "The total of the values whose key, at the same position, equals this key as == decides. With no such key it is 0.",
			Params:   []Param{list("keys").searched(), anything("key").compared(), list("values")},
			Check:    func(args []*Type) error { return holdNumbers(args[2]) },
			ResultOf: func(args []*Type) *Type { return numberOrFloat(args[2:]) },
			Examples: []Example{{`SUMIF(["tax", "fee", "tax"], "tax", [1.50, 9, 2])`, `3.50`}, {`SUMIF(["fee"], "tax", [9])`, `0`}},
			Run: func(c *Call) (value.Value, error) {
				sum, values := value.OfInt(0), c.Args[2].List()
				if _, err := commonLength(c.Args[0], c.Args[2]); err != nil || c.Args[2].IsNull() {
					return sum, err
				}
				err := c.eachMatch(0, c.Args[1], func(i int) (bool, error) {
					return true, eachNumber(c.Arena, values[i:i+1], func(v value.Value) (err error) {
						sum, err = value.Add(sum, v)
						return err
					})
				})
				return sum, err
			},
		},
		Function{
			Name: "PRODUCT", Params: numbers, ResultOf: numberOrFloat,
			Doc:      "The numbers multiplied together, those in lists included. Null and blank text are skipped, and the product of nothing is null.",
			Examples: []Example{{`PRODUCT([2, 3, null], 0.5)`, `3.0`}, {`PRODUCT([])`, `null`}},
			Run: func(c *Call) (value.Value, error) {
				product, count, err := combineNumbers(c, value.OfInt(1), value.Multiply)
				if count == 0 {
					return value.Value{}, err
				}
				return product, err
			},
		},
		Function{
			Name: "SUMPRODUCT", ResultOf: numberOrFloat,
			Doc:      "Multiplies lists of equal length position by position, and adds up the products. A position with a null is skipped.",
			Params:   []Param{list("list").repeated()},
			Check:    func(args []*Type) error { return holdNumbers(args...) },
			Examples: []Example{{`SUMPRODUCT([2.50, 10, 4], [2, 1, null])`, `15.00`}, {`SUMPRODUCT([1, 2], [1])`, `error: differ in length`}},
			Run: func(c *Call) (value.Value, error) {
				sum := value.OfInt(0)
				n, err := commonLength(c.Args...)
				if err == nil {
					err = spend(c.Arena, n*len(c.Args))
				}
				for i := 0; i < n && err == nil; i++ {
					product := value.OfInt(1)
					for j := 0; j < len(c.Args) && err == nil; j++ {
						product, err = value.Multiply(product, elementOrSelf(c.Args[j], i))
					}
					if err == nil && !product.IsNull() {
						sum, err = value.Add(sum, product)
					}
				}
				return sum, err
			},
		},
		Function{
			Name: "AVERAGE", Params: numbers, ResultOf: numberOrFloat,
			Doc:      "The mean of the numbers, those in lists included. Null and blank text are skipped, and the mean of nothing is null.",
			Examples: []Example{{`AVERAGE([1, 2, 2])`, `1.666666666666666667`}, {`AVERAGE(4, null, "6")`, `5`}, {`AVERAGE([])`, `null`}},
			Run: func(c *Call) (value.Value, error) {
				sum, count, err := combineNumbers(c, value.OfInt(0), value.Add)
				if err != nil || count == 0 {
					return value.Value{}, err
				}
				return value.Divide(sum, value.OfInt(count))
			},
		},
		Function{
			Name: "MEDIAN", Params: numbers, ResultOf: numberOrFloat,
			Doc:      "The middle number, or the mean of the two in the middle. Null and blank text are skipped, and the median of nothing is null.",
			Examples: []Example{{`MEDIAN([9, 1, 4])`, `4`}, {`MEDIAN(1, 10, "2", 3, null)`, `2.5`}, {`MEDIAN([])`, `null`}},
			Run:      median,
		},
		extreme("MIN", "smallest", false,
			Example{`MIN([3, 1, null])`, `1`}, Example{`MIN("10", "9")`, `9`}, Example{`MIN("pear", "", "apple")`, `"apple"`}),
		extreme("MAX", "largest", true,
			Example{`MAX([3, 1], 2)`, `3`}, Example{`MAX("10", "9")`, `10`}, Example{`MAX("10", "9", "8a")`, `"9"`}, Example{`MAX([])`, `null`}),
		Function{
			Name: "COUNT", Result: NumberType,
			Doc:      "How many values of any type there are, those in lists included. Null and blank text are not counted.",
			Params:   []Param{anything("value").repeated()},
			Examples: []Example{{`COUNT(["a", null, 0, ""])`, `2`}, {`COUNT([{"sku": "a"}, {"sku": "b"}], 1)`, `3`}},
			Run: func(c *Call) (value.Value, error) {
				var count int64
				err := eachLeaf(c.Arena, c.Args, func(v value.Value) error {
					if !v.IsBlank() {
						count++
					}
					return nil
				})
				return value.OfInt(count), err
			},
		},
		Function{
			Name: "COUNTUNIQUE", Result: NumberType,
			Doc:      `How many different values there are, those in lists included; 1, 1.0 and "1" are one value. Null and blank text are not counted.`,
			Params:   []Param{anything("value").repeated()},
			Examples: []Example{{`COUNTUNIQUE(["a", "A", "a", null])`, `2`}, {`COUNTUNIQUE(1, 1.0, "1", "01")`, `2`}},
			Run: func(c *Call) (value.Value, error) {
				seen := numberingOf(c)
				err := eachLeaf(c.Arena, c.Args, func(v value.Value) (err error) {
					if !v.IsBlank() {
						_, _, err = seen.of(c.Arena, v)
					}
					return err
				})
				return value.OfInt(int64(len(seen.numbers))), err
			},
		},
	)
}

// eachLeaf visits the values, and in place of a list, its elements at any depth.
func eachLeaf(arena *value.Arena, values []value.Value, visit func(value.Value) error) error {
	err := spend(arena, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		if values[i].Kind() == value.List {
			err = eachLeaf(arena, values[i].List(), visit)
		} else {
			err = visit(values[i])
		}
	}
	return err
}

// eachNumber visits the leaves as numbers, without null and blank text.
func eachNumber(arena *value.Arena, values []value.Value, visit func(value.Value) error) error {
	return eachLeaf(arena, values, func(v value.Value) error {
		v, err := value.AsNumber(v)
		if err != nil || v.IsNull() {
			return err
		}
		return visit(v)
	})
}

func combineNumbers(c *Call, result value.Value, op operation) (_ value.Value, count int64, err error) {
	err = eachLeaf(c.Arena, c.Args, func(v value.Value) (err error) {
		if !v.IsBlank() { // op reads text as a number
			count++
			result, err = op(result, v)
		}
		return err
	})
	return result, count, err
}

// leavesOf returns the leaves of the arguments that are not blank, in the call's own buffer.
func leavesOf(c *Call) ([]value.Value, error) {
	leaves := stateOf[[]value.Value](c)
	*leaves = (*leaves)[:0]
	err := eachLeaf(c.Arena, c.Args, func(v value.Value) error {
		if !v.IsBlank() {
			*leaves = append(*leaves, v)
		}
		return Afford(c.Arena, len(*leaves)*valueBytes)
	})
	return *leaves, err
}

func median(c *Call) (value.Value, error) {
	numbers, err := leavesOf(c)
	for i := 0; i < len(numbers) && err == nil; i++ {
		numbers[i], err = value.AsNumber(numbers[i])
	}
	if err != nil || len(numbers) == 0 {
		return value.Value{}, err
	}
	var by order
	slices.SortFunc(numbers, by.compare)
	middle := len(numbers) / 2
	if by.err != nil || len(numbers)%2 == 1 {
		return numbers[middle], by.err
	}
	sum, err := value.Add(numbers[middle-1], numbers[middle])
	if err != nil {
		return sum, err
	}
	return value.Divide(sum, value.OfInt(2))
}

func extreme(name, adjective string, descending bool, examples ...Example) Function {
	return Function{
		Name: name, Examples: examples,
		Doc: "The " + adjective + " number, time or text, those in lists included; texts count as numbers only if all of them read as one. " +
			"Null and blank text are skipped, and with nothing left the result is null.",
		Params:   []Param{Param{Name: "value", takes: takesOrdered}.nested().compared().repeated()},
		ResultOf: extremeType,
		Run: func(c *Call) (value.Value, error) {
			leaves, err := leavesOf(c)
			if err != nil || len(leaves) == 0 {
				return value.Value{}, err
			}
			keys := c.Arena.Values(len(leaves))
			copy(keys, leaves)
			if err := makeOrderable(keys); err != nil {
				return value.Value{}, err
			}
			by, best := order{descending: descending}, 0
			for i := 1; i < len(keys); i++ {
				if by.compare(keys[i], keys[best]) < 0 {
					best = i
				}
			}
			if keys[best].Kind().IsNumeric() {
				return keys[best], by.err
			}
			return leaves[best], by.err
		},
	}
}

var takesOrdered = takesText.as("a number, a time or text")

func extremeType(args []*Type) *Type {
	union := NullType
	for _, t := range args {
		if t = innermost(t); t.Kind.IsNumeric() {
			return numberOrFloat(args)
		}
		union = either(union, t)
	}
	if !union.Known || union.Kind == value.Text && union.Narrow == "" {
		return Unknown // text may turn out to be a number
	}
	return &Type{Known: true, Kind: union.Kind, Narrow: union.Narrow}
}

// numberOrFloat is the type of one number that is computed from those in the arguments.
func numberOrFloat(args []*Type) *Type {
	if slices.ContainsFunc(args, func(t *Type) bool { return innermost(t).Is(value.Float) }) {
		return FloatType
	}
	return NumberType
}

// holdNumbers checks the elements of lists.
func holdNumbers(lists ...*Type) error {
	for _, list := range lists {
		if t := innermost(list); t.Kind != value.Null && !numeric.has(t.Kind) {
			return fmt.Errorf("this needs a list of numbers, but has %s", an(list))
		}
	}
	return nil
}
