package expr

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

func measure(b *testing.B, text string, scope *Scope) {
	arena := new(value.Arena)
	compiled := Compile(text, scope, arena, false)
	if len(compiled.Problems) > 0 || compiled.Constant {
		b.Fatalf("%s is constant, or has problems: %v", text, compiled.Problems)
	}
	b.ReportAllocs()
	for b.Loop() {
		arena.Reset()
		if _, err := compiled.Eval(); err != nil && !strings.Contains(text, "ERROR") {
			b.Fatal(err)
		}
	}
}

// withVariables returns the first call of f in s, with a name in place of each argument
// that is data. Patterns and lambdas stay as they are written.
func withVariables(b *testing.B, f *Function, text string, s *syntax, scope *Scope) string {
	if s.form != CallForm || FindFunction(s.word.text) != f {
		for _, part := range s.parts {
			if call := withVariables(b, f, text, part, scope); call != "" {
				return call
			}
		}
		return ""
	}
	var args []string
	for i, part := range s.parts {
		arg, param := text[part.start:part.end], f.param(i)
		if param.takes != takesLambda && (param.prepare == nil || i == 0) {
			v, err := Compile(arg, nil, new(value.Arena), false).Eval()
			arg, v = fmt.Sprint("argument", i), value.OrFailed(v, err)
			scope.Define(arg, Variable(Unknown, &v))
		}
		args = append(args, arg)
	}
	return f.Name + "(" + strings.Join(args, ", ") + ")"
}

// BenchmarkFunctions gives the cost of one call of each function, as in its first example.
func BenchmarkFunctions(b *testing.B) {
	for _, f := range Functions() {
		b.Run(string(f.Family)+"/"+f.Name, func(b *testing.B) {
			text, scope := f.Examples[0].Expr, (*Scope)(nil).Inner()
			tree, problem := parse(text, false)
			if problem != nil {
				b.Fatal(problem)
			}
			measure(b, withVariables(b, f, text, tree, scope), scope)
		})
	}
}

// listScope defines lists of n numbers, texts and objects, in no order.
func listScope(n int) *Scope {
	scope, arena := (*Scope)(nil).Inner(), new(value.Arena)
	for name, element := range map[string]func(i int) value.Value{
		"numbers": func(i int) value.Value { return value.OfInt(int64(i)) },
		"prices":  func(i int) value.Value { return value.OfText(fmt.Sprint(i, ".25")) },
		"words":   func(i int) value.Value { return value.OfText(fmt.Sprint("w", i)) },
		"objects": func(i int) value.Value {
			object, _ := arena.Object(&value.Shape{Names: []string{fmt.Sprint("field", i)}})
			return object
		},
	} {
		elements := make([]value.Value, n)
		for i := range elements {
			elements[i] = element(i * 7919 % n)
		}
		scope.Define(name, Variable(Unknown, new(value.OfList(elements))))
	}
	return scope
}

// BenchmarkLists shows how cost grows: ten times the elements should take about ten times as long.
func BenchmarkLists(b *testing.B) {
	sizes := []int{10, 10_000, 100_000}
	scopes := []*Scope{listScope(sizes[0]), listScope(sizes[1]), listScope(sizes[2])}
	for _, text := range []string{
		`SUM(DECIMAL(prices)*numbers)`, `STRING(numbers)`, `ROUND(DIVIDE(numbers,7),2)`, `SUM(DIVIDE(numbers,7))`, `SORT(prices)`, `SORT(words)`, `SORT(DIVIDE(numbers,7))`,
		`MEDIAN(numbers)`, `MAX(prices)`, `UNIQUE(words)`, `COUNTUNIQUE(objects)`, `GROUP_BY(each,numbers)`, `UNIQUE(KEYS(MERGE(objects)))`,
		`REDUCE(LAMBDA(a+b,a,b),numbers,0)`, `FLATMAP([each,each],words)`, `FLATTEN(ZIP(words,prices))`, `ALLOCATE(1000,prices,2)`,
		`SUMIF(words,'w1',prices)`, `LOOKUP('w1',words,prices)`, `LOOKUP(words,words,prices)`, `IN(prices,numbers)`,
		`APPLY(LAMBDA(MAP(all[each],KEYS(all)),all),MERGE(objects))`, `REDUCE(LAMBDA(a+','+b,a,b),words,'')`, `REDUCE(LAMBDA(CONCAT(a,[b]),a,b),words,[])`,
	} {
		for i, n := range sizes {
			b.Run(fmt.Sprint(text, "/", n), func(b *testing.B) { measure(b, text, scopes[i]) })
		}
	}
}
