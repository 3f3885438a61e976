package expr

import (
	"errors"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

func init() {
	const folds = " One list stands for its elements, and any null makes the result null."
	declare(Math,
		folding("ADD", value.Add, "The numbers added up; texts are read as numbers, never joined."+folds,
			Example{`ADD(1, 2, "3")`, `6`}, Example{`ADD([1, null])`, `null`}, Example{`ADD([1, 2], 10)`, `[11, 12]`}),
		folding("SUBTRACT", value.Subtract, "The first number minus each of the others."+folds,
			Example{`SUBTRACT(10, 1, 2)`, `7`}, Example{`SUBTRACT([10, 0.5])`, `9.5`}),
		folding("MULTIPLY", value.Multiply, "The numbers multiplied together."+folds,
			Example{`MULTIPLY(19.99, 3)`, `59.97`}, Example{`MULTIPLY([2, 3, 4])`, `24`}),
		folding("DIVIDE", value.Divide, "The first number divided by each of the others; dividing by zero is an error."+folds,
			Example{`DIVIDE(100, 3)`, `33.333333333333333333`}, Example{`DIVIDE([100, 5, 8])`, `2.5`}, Example{`DIVIDE(1, 0)`, `error: division by zero`}),
		ofTwoNumbers("SAFE_DIVIDE", "dividend", "divisor", safeDivide, "The quotient, or null if the divisor is zero.",
			Example{`SAFE_DIVIDE(7, 2)`, `3.5`}, Example{`SAFE_DIVIDE(7, 0)`, `null`}),
		ofTwoNumbers("MOD", "dividend", "divisor", value.Modulo, "The remainder of a division, with the sign of the divisor. A divisor of zero is an error.",
			Example{`MOD(7.5, 2)`, `1.5`}, Example{`MOD(-1, 7)`, `6`}),
		ofTwoNumbers("POWER", "base", "exponent", value.Power,
			"The base raised to the exponent. A whole, positive exponent gives an exact result, or an error past 38 digits; any other is rounded as a division is.",
			Example{`POWER(1.1, 2)`, `1.21`}, Example{`POWER(16, 0.25)`, `2`}, Example{`ROUND(POWER(FLOAT(1.05), 30), 4)`, `4.3219`}),
		Function{
			Name: "ABS", Scalar: true, Params: []Param{number("number")}, ResultOf: numberOrFloat,
			Doc:      "The number without its sign.",
			Examples: []Example{{`ABS(-2.50)`, `2.50`}, {`ABS([3, "-4", null])`, `[3, 4, null]`}},
			Run:      func(c *Call) (value.Value, error) { return absolute(c.Args[0]) },
		},
		Function{
			Name: "SIGN", Scalar: true, Params: []Param{number("number")}, Result: NumberType,
			Doc:      "-1 for a negative number, 0 for zero and 1 for a positive one.",
			Examples: []Example{{`SIGN(-0.5)`, `-1`}, {`SIGN([0, 12])`, `[0, 1]`}},
			Run:      func(c *Call) (value.Value, error) { return value.OfInt(int64(c.Args[0].Sign())), nil },
		},
		Function{
			Name: "SQRT", Scalar: true, Params: []Param{number("number")}, ResultOf: numberOrFloat,
			Doc:      "The square root, rounded as a division is. A negative number is an error.",
			Examples: []Example{{`SQRT(2)`, `1.414213562373095049`}, {`SQRT(6.25)`, `2.5`}, {`SQRT(-1)`, `error: negative`}},
			Run:      func(c *Call) (value.Value, error) { return value.Power(c.Args[0], oneHalf) },
		},
		rounding("ROUND", value.HalfAwayFromZero, "The nearest number with this many places, or none; a half goes away from zero. Negative places round to tens, hundreds and so on.",
			Example{`ROUND(1.005, 2)`, `1.01`}, Example{`ROUND([0.5, -0.5, 0.49])`, `[1, -1, 0]`}, Example{`ROUND(1250, -2)`, `1300`}),
		rounding("ROUNDUP", value.AwayFromZero, "The number rounded away from zero to this many places, or none.",
			Example{`ROUNDUP(1.201, 2)`, `1.21`}, Example{`ROUNDUP(-1.2)`, `-2`}),
		rounding("ROUNDDOWN", value.TowardZero, "The number rounded toward zero to this many places, or none.",
			Example{`ROUNDDOWN(1.209, 2)`, `1.20`}, Example{`ROUNDDOWN(-1.8)`, `-1`}),
		stepping("CEILING", value.Ceiling, "The smallest whole number, or multiple of the step, that is not below the number. A step of zero is an error.",
			Example{`CEILING(1.2)`, `2`}, Example{`CEILING(-1.8)`, `-1`}, Example{`CEILING(4.42, 0.05)`, `4.45`}),
		stepping("FLOOR", value.Floor, "The largest whole number, or multiple of the step, that is not above the number. A step of zero is an error.",
			Example{`FLOOR(1.8)`, `1`}, Example{`FLOOR(-1.2)`, `-2`}, Example{`FLOOR(37, 15)`, `30`}),
		Function{
			Name: "ALLOCATE", Scalar: true, Result: ListOf(NumberType),
			Doc: "Splits a total by weights into shares with this many places that add up to it exactly; spare units go to the largest remainders, the first on a tie. " +
				"A null weight is zero, all-zero weights share equally, and a negative weight or a total with more places is an error.",
			Params: []Param{number("total"), list("weights"), integer("places")},
			Check:  func(args []*Type) error { return holdNumbers(args[1]) },
			Examples: []Example{
				{`ALLOCATE(5, [19.99, 5, 5], 2)`, `[3.33, 0.84, 0.83]`}, {`ALLOCATE(-7, [0, 0], 0)`, `[-4, -3]`},
				{`ALLOCATE(1.005, [1, 1], 2)`, `error: ROUND`},
			},
			Run: allocate,
		},
	)
}

var oneHalf = value.OfNumberText("0.5")

// folding declares the function of an operator that takes any number of operands.
func folding(name string, op operation, doc string, examples ...Example) Function {
	return Function{
		Name: name, Doc: doc, Examples: examples,
		Params: []Param{number("number").nested().repeated()},
		ResultOf: func(args []*Type) *Type {
			if len(args) == 1 {
				return elementwiseType(numberOrFloat(args), args[0].Each())
			}
			return elementwiseType(numberOrFloat(args), args...)
		},
		Run: func(c *Call) (value.Value, error) {
			operands := c.Args
			if len(operands) == 1 && operands[0].Kind() == value.List {
				operands = operands[0].List()
			}
			if err := spend(c.Arena, len(operands)); err != nil || len(operands) == 0 {
				return value.Value{}, err
			}
			result, err := convertEach(c.Arena, operands[0], takesNumber.convert)
			for i := 1; i < len(operands) && err == nil; i++ {
				result, err = op.each(c.Arena, result, operands[i])
			}
			return result, err
		},
	}
}

func ofTwoNumbers(name, first, second string, op operation, doc string, examples ...Example) Function {
	return Function{
		Name: name, Doc: doc, Examples: examples, Scalar: true, ResultOf: numberOrFloat,
		Params: []Param{number(first), number(second)},
		Run:    func(c *Call) (value.Value, error) { return op(c.Args[0], c.Args[1]) },
	}
}

func safeDivide(a, b value.Value) (value.Value, error) {
	if b.Sign() == 0 {
		return value.Value{}, nil
	}
	return value.Divide(a, b)
}

func absolute(v value.Value) (value.Value, error) {
	if v.Sign() < 0 {
		return value.Subtract(value.OfInt(0), v)
	}
	return v, nil
}

func rounding(name string, way value.Rounding, doc string, examples ...Example) Function {
	return Function{
		Name: name, Doc: doc, Examples: examples, Scalar: true,
		Params:   []Param{number("number"), integer("places").optional()},
		ResultOf: func(args []*Type) *Type { return numberOrFloat(args[:1]) },
		Run: func(c *Call) (value.Value, error) {
			if len(c.Args) == 1 {
				return value.Round(c.Args[0], 0, way)
			}
			return value.Round(c.Args[0], int(c.Int(1)), way)
		},
	}
}

func stepping(name string, way value.Rounding, doc string, examples ...Example) Function {
	return Function{
		Name: name, Doc: doc, Examples: examples, Scalar: true, ResultOf: numberOrFloat,
		Params: []Param{number("number"), number("step").optional()},
		Run: func(c *Call) (value.Value, error) {
			if len(c.Args) == 1 {
				return value.Round(c.Args[0], 0, way)
			}
			// A remainder has its divisor's sign, so taking it off goes the other way.
			step, err := absolute(c.Args[1])
			if err == nil && step.Sign() == 0 {
				err = errors.New("the step is zero")
			}
			if err == nil && way == value.Ceiling {
				step, err = value.Subtract(value.OfInt(0), step)
			}
			if err != nil {
				return step, err
			}
			rest, err := value.Modulo(c.Args[0], step)
			if err != nil {
				return rest, err
			}
			return value.Subtract(c.Args[0], rest)
		},
	}
}
