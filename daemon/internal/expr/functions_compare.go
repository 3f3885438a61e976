package expr

import (
	"fmt"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

func init() {
	const ordered = " Null gives null, and two texts that read as numbers are compared as numbers."
	declare(Compare,
		comparison("EQ", "==", "Whether a equals b, as == decides: null equals null, and lists and objects are compared as a whole.",
			Example{`EQ("10", 10.0)`, `true`}, Example{`EQ("010", "10")`, `false`}, Example{`EQ(null, null)`, `true`}),
		comparison("NE", "!=", "Whether a differs from b, as != decides: null differs from everything but null.",
			Example{`NE("a", "A")`, `true`}, Example{`NE(null, 0)`, `true`}),
		comparison("GT", ">", "Whether a is greater than b."+ordered, Example{`GT("10", "9")`, `true`}, Example{`GT([1, 5, null], 2)`, `[false, true, null]`}),
		comparison("GTE", ">=", "Whether a is greater than or equal to b."+ordered, Example{`GTE(2, 2.0)`, `true`}),
		comparison("LT", "<", "Whether a is less than b."+ordered, Example{`LT("apple", "pear")`, `true`}),
		comparison("LTE", "<=", "Whether a is less than or equal to b."+ordered, Example{`LTE(3, 2)`, `false`}),
		Function{
			Name: "IN", Scalar: true, seesNull: true, Result: BoolType,
			Doc:      "Whether some element of the list equals the value, as == decides. Nothing is in a null list.",
			Params:   []Param{anything("value").compared(), list("list").searched()},
			Examples: []Example{{`IN("paid", ["open", "paid"])`, `true`}, {`IN([1, null], ["1", "2"])`, `[true, false]`}},
			Run: func(c *Call) (value.Value, error) {
				position, err := c.positionIn(1, c.Args[0])
				return value.OfBool(position > 0), err
			},
		},
		Function{
			Name: "ISBETWEEN", Scalar: true, Result: BoolType,
			Doc: "Whether the value lies between low and high. The ends themselves do not count unless they are included, and null gives null.",
			Params: []Param{
				anything("value").compared(), anything("low").compared(), anything("high").compared(),
				condition("low_included").optional(), condition("high_included").optional(),
			},
			Check:    func(args []*Type) error { return checkOrders(args[:3]) },
			Examples: []Example{{`ISBETWEEN(5, 1, 10)`, `true`}, {`ISBETWEEN([1, 10], 1, 10, true, false)`, `[true, false]`}},
			Run: func(c *Call) (value.Value, error) {
				between := true
				for end, side := range [...]int{1, -1} {
					order, ordered, err := value.Compare(c.Args[0], c.Args[1+end])
					if err != nil || !ordered {
						return value.Value{}, err
					}
					included := len(c.Args) > 3+end && c.Args[3+end].Bool()
					between = between && (order*side > 0 || order == 0 && included)
				}
				return value.OfBool(between), nil
			},
		},
	)
}

// comparison declares the function of an operator.
func comparison(name, symbol, doc string, examples ...Example) Function {
	op := comparisons[symbol]
	f := Function{
		Name: name, Doc: doc, Examples: examples, Result: BoolType,
		Params: []Param{anything("a").compared(), anything("b").compared()},
		Run:    func(c *Call) (value.Value, error) { return op(c.Args[0], c.Args[1]) },
	}
	if symbol != "==" && symbol != "!=" {
		f.Scalar, f.Check = true, checkOrders
	}
	return f
}

// checkOrders checks that the first argument can be compared with the others.
func checkOrders(args []*Type) error {
	for _, other := range args[1:] {
		if !haveOrder(innermost(args[0]), innermost(other)) {
			return fmt.Errorf("%s cannot be compared with %s", an(args[0]), an(other))
		}
	}
	return nil
}
