package expr

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A list that is constant gets an index, and one that is read from a record does not.
func TestAnIndexChangesNoAnswer(t *testing.T) {
	plain := strings.Fields(`1 1.0 "1" "01" "1.0" 0 -0.0 "-0" "" "_" "a" "A" null 9007199254740992 9007199254740993 "9007199254740993" 1e3 "1,000.0" "true" "2025-01-31"`)
	odd := append([]string{`true`, `"1,234"`, `1234`, `[1]`, `DATE("2025-01-31")`, `FLOAT(1)`}, plain...)
	dice := rand.New(rand.NewPCG(5, 6))
	for round := range 40 {
		among, elements := [][]string{plain, odd}[round%2], make([]string, 14)
		for i := range elements {
			elements[i] = among[dice.IntN(len(among))]
		}
		var key value.Value
		written, scope := "["+strings.Join(elements, ", ")+"]", (*Scope)(nil).Inner()
		scope.Define("key", Variable(Unknown, &key))
		scope.Define("varying", Variable(Unknown, new(value.OrFailed(Compile(written, nil, new(value.Arena), false).Eval()))))
		for _, call := range []string{"IN(key, %s)", "INDEX(%s, key)", "LOOKUP(key, %s, %[1]s, 'none')", "SUMIF(%s, key, MAP(LEN(TO_JSON(each)), %[1]s))"} {
			indexed := Compile(fmt.Sprintf(call, written), scope, new(value.Arena), false)
			searched := Compile(fmt.Sprintf(call, "varying"), scope, new(value.Arena), false)
			if len(indexed.Problems)+len(searched.Problems) > 0 {
				t.Fatal(indexed.Problems, searched.Problems)
			}
			for _, text := range append(odd, odd...) {
				key, _ = Compile(text, nil, new(value.Arena), false).Eval()
				if got, want := fmt.Sprint(indexed.Eval()), fmt.Sprint(searched.Eval()); got != want {
					t.Errorf("%s of %s in %s = %s, want %s", call, text, written, got, want)
				}
			}
		}
	}
}

// Each of these passes the limit on work if it takes quadratic time.
func TestLongListsAndWideObjects(t *testing.T) {
	var numbers, fields []string
	for i := range 30_000 {
		numbers, fields = append(numbers, fmt.Sprint(i)), append(fields, fmt.Sprintf(`"Key %d": %[1]d`, i))
	}
	record := fmt.Sprintf(`{"n": [%s], "wide": {%s, "KEY 7": 0}}`, strings.Join(numbers, ","), strings.Join(fields, ","))
	expect(t, record, []Example{
		{`SUM(LOOKUP(STRING(source.n), source.n, source.n))`, `449985000`},
		{`SUM(MAP(source.wide[each], KEYS(source.wide)))`, `449985000`},
		{`SUM(MAP(GET(CONCAT("key_", each), source.wide, 1), SLICE(source.n + 1, 9)))`, `449984965`},
		{`MAP(GET(CONCAT("key_", each), source.wide), REVERSE(source.n))`, `error: could mean`},
		{`REDUCE(LAMBDA(a + ";" + STRING(b), a, b), source.n, "") == CONCAT(";", JOIN(";", source.n))`, `true`},
		{`REDUCE(LAMBDA(CONCAT(a, ";", b), a, b), source.n, "") == CONCAT(";", JOIN(";", source.n))`, `true`},
		{`REDUCE(LAMBDA(CONCAT(a, [LAST(a) + b]), a, b), source.n, [0])[-2]`, `449955001`},
		// Two results that start with one value do not share their ends.
		{`REDUCE(LAMBDA(FIRST([CONCAT(a, "x"), CONCAT(a, "y")]), a, b), SLICE(source.n, 1, 400), "") == RPAD("", 400, "x")`, `true`},
	})
}
