package expr

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A Function is declared once. The declaration drives the checker, the compiler,
// `reprise functions` and the reference page, and its examples run as tests.
type Function struct {
	Name     string
	Also     []string // other names
	Family   Family
	Doc      string
	Params   []Param
	Examples []Example

	// Result is the type of the result, unless ResultOf derives it from the types of
	// the arguments. A lambda's type is that of its body. For a Scalar function, both
	// speak of one element.
	Result   *Type
	ResultOf func(args []*Type) *Type
	// Check, if set, finds mistakes that the parameters cannot express.
	Check func(args []*Type) error
	// Binds gives the types of the lambda's names from those of the other arguments,
	// for a function whose first parameter is a lambda.
	Binds func(others []*Type) []*Type

	// Scalar makes the result null if any argument is, and works element by element
	// if the first is a list. Run then sees neither case.
	Scalar bool
	// seesNull hands null to the Run of a Scalar function, which has an answer for it.
	seesNull bool
	// carries says that the lambda is given its own last result.
	carries bool
	Run     func(c *Call) (value.Value, error)
}

// Family groups functions in the reference.
type Family string

// The families.
const (
	Convert   Family = "Convert"
	Logic     Family = "Logic"
	Compare   Family = "Compare"
	Math      Family = "Math"
	Aggregate Family = "Aggregate"
	Structure Family = "Structure"
	Text      Family = "Text"
	Time      Family = "Time"
	Geometry  Family = "Geometry"
)

// Families lists the families in the order of the reference.
var Families = []Family{Convert, Logic, Compare, Math, Aggregate, Structure, Text, Time, Geometry}

// An Example is an expression and its value as JSON, or "error: " and a part of the message.
type Example struct{ Expr, Result string }

// A Param is a function's parameter.
type Param struct {
	Name       string
	takes      *takes
	Optional   bool
	Repeats    bool // the last parameter takes any number of further arguments
	isLazy     bool
	isNested   bool
	isCompared bool
	isSearched bool
	prepare    func(text string) (any, error)
}

// takes says which arguments a parameter accepts, and converts them.
type takes struct {
	noun    string
	accepts kindSet // is not asked about null
	keeps   kindSet // the kinds that convert leaves alone
	convert func(a *value.Arena, v value.Value) (value.Value, error)
}

type kindSet uint16

const anyKind = ^kindSet(0)

func kinds(kinds ...value.Kind) (set kindSet) {
	for _, kind := range kinds {
		set |= 1 << kind
	}
	return set
}

func (s kindSet) has(kind value.Kind) bool { return s>>(kind&15)&1 != 0 }

// asIs returns the kinds of argument i with which nothing is to be done before Run.
func (f *Function) asIs(i int) kindSet {
	p, set := f.param(i), anyKind
	switch {
	case p.prepare != nil:
		return 0
	case p.takes != nil && !p.isNested:
		set = p.takes.keeps
	}
	if f.Scalar {
		set &^= kinds(value.Null)
	}
	if f.Scalar && i == 0 {
		set &^= kinds(value.List)
	}
	return set
}

// param returns the parameter of argument i.
func (f *Function) param(i int) Param { return f.Params[min(i, len(f.Params)-1)] }

func direct(convert func(value.Value) (value.Value, error)) func(*value.Arena, value.Value) (value.Value, error) {
	return func(_ *value.Arena, v value.Value) (value.Value, error) { return convert(v) }
}

func exactly(kind value.Kind, noun string) *takes {
	return &takes{noun, kinds(kind), kinds(kind), func(_ *value.Arena, v value.Value) (value.Value, error) {
		switch {
		case v.Kind() == kind:
			return v, nil
		case v.IsBlank():
			return value.Value{}, nil
		}
		return v, value.Mismatch(v, noun)
	}}
}

var (
	numeric        = kinds(value.Number, value.Float, value.Text)
	times          = kinds(value.Date, value.Datetime, value.Timestamp)
	takesText      = &takes{"text", numeric | times | kinds(value.Bool), kinds(value.Text), value.AsText}
	takesNumber    = &takes{"a number", numeric, kinds(value.Number, value.Float), direct(value.AsNumber)}
	takesInteger   = &takes{"a whole number", numeric, 0, direct(asInteger)}
	takesCondition = &takes{"a condition", numeric | kinds(value.Bool), kinds(value.Bool), direct(asCondition)}
	takesList      = exactly(value.List, "a list")
	takesObject    = exactly(value.Object, "an object")
	takesLambda    = &takes{noun: "a lambda"}
)

// The parameters by what Run receives. Null stays null, except for a condition, and
// blank text becomes null, except for text and anything.

func anything(name string) Param  { return Param{Name: name} }
func text(name string) Param      { return Param{Name: name, takes: takesText} }
func number(name string) Param    { return Param{Name: name, takes: takesNumber} }
func integer(name string) Param   { return Param{Name: name, takes: takesInteger} }
func condition(name string) Param { return Param{Name: name, takes: takesCondition} }
func list(name string) Param      { return Param{Name: name, takes: takesList} }
func object(name string) Param    { return Param{Name: name, takes: takesObject} }
func lambda(name string) Param    { return Param{Name: name, takes: takesLambda, isLazy: true} }

// prepared is a text parameter, such as a pattern, that Run takes from Call.Prepared.
// A constant is prepared once, while compiling, where its error is a problem.
func prepared[T any](name string, prepare func(text string) (T, error)) Param {
	return Param{Name: name, takes: takesText, prepare: func(text string) (any, error) { return prepare(text) }}
}

func (p Param) optional() Param { p.Optional = true; return p }
func (p Param) repeated() Param { p.Repeats = true; return p }

// lazy leaves the argument for Run to evaluate with Call.Eval, if it needs it.
func (p Param) lazy() Param { p.isLazy = true; return p }

// nested also takes lists, at any depth, of what p takes. Run converts their elements.
func (p Param) nested() Param { p.isNested = true; return p }

// compared reads text as the number or time that a source's schema says it is, as
// the operators do.
func (p Param) compared() Param { p.isCompared = true; return p }

// searched is a list in which Run finds values with Call.eachMatch.
func (p Param) searched() Param { p.isSearched = true; return p.compared() }

func asInteger(v value.Value) (value.Value, error) {
	v, err := value.AsNumber(v)
	if err != nil || v.IsNull() {
		return v, err
	}
	n, err := v.Int()
	return value.OfInt(n), err
}

// wholeOf returns the content of what asInteger made.
func wholeOf(v value.Value) int64 {
	n, _ := v.Int()
	return n
}

func asCondition(v value.Value) (value.Value, error) {
	truth, err := value.Truth(v)
	return value.OfBool(truth), err
}

// Signature shows how the function is called.
func (f *Function) Signature() string {
	var params []string
	for _, p := range f.Params {
		name := p.Name
		if p.Repeats {
			name += ", …"
		}
		if p.Optional {
			name = "[" + name + "]"
		}
		params = append(params, name)
	}
	return f.Name + "(" + strings.Join(params, ", ") + ")"
}

var (
	functions []*Function
	byName    = map[string]*Function{}
)

// declare adds the functions of a family to the language.
func declare(family Family, declared ...Function) {
	for _, f := range declared {
		f.Family, functions = family, append(functions, &f)
		for _, name := range append([]string{f.Name}, f.Also...) {
			if byName[foldName(name)] != nil {
				panic("two functions are named " + name)
			}
			byName[foldName(name)] = &f
		}
	}
}

func foldName(name string) string { return strings.ToUpper(strings.ReplaceAll(name, "_", "")) }

// Functions lists the functions by family.
func Functions() []*Function {
	return slices.SortedStableFunc(slices.Values(functions), func(a, b *Function) int {
		return cmp.Compare(slices.Index(Families, a.Family), slices.Index(Families, b.Family))
	})
}

// FindFunction returns the function of that name, in any case and with any underscores, or nil.
func FindFunction(name string) *Function { return byName[foldName(name)] }

// FunctionNames lists every name of every function.
func FunctionNames() (names []string) {
	for _, f := range functions {
		names = append(append(names, f.Name), f.Also...)
	}
	return names
}
