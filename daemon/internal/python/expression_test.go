package python

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/paulmach/orb"

	"github.com/reprise-data/reprise/daemon/internal/expr"
	"github.com/reprise-data/reprise/daemon/internal/value"
)

// A bench maps records as the mapper does: in rounds, with a reset arena.
type bench struct {
	testing.TB
	*Batch
	scope  *expr.Scope
	record value.Value
	rounds int
}

func newPool(t testing.TB) *Pool {
	pool := NewPool()
	t.Cleanup(pool.Close)
	return pool
}

func newBench(t testing.TB, pool *Pool) *bench {
	b := &bench{TB: t, Batch: pool.NewBatch(new(value.Arena)), scope: (*expr.Scope)(nil).Inner()}
	b.scope.Define("source", expr.Variable(expr.Unknown.FromSource("orders"), &b.record))
	return b
}

func (b *bench) node(text string) *expr.Node {
	b.Helper()
	compiled := b.Compile(text, b.scope)
	if len(compiled.Problems) > 0 {
		b.Errorf("%s: %v", text, compiled.Problems)
	}
	return compiled.Node
}

// results gives each record's result as JSON, or its error after a !.
func (b *bench) results(node *expr.Node, records ...string) []string {
	b.Helper()
	results := make([]string, len(records))
	for b.rounds = 0; ; b.rounds++ {
		for i, record := range records {
			b.arena.Reset()
			b.record = must(value.ParseJSON(record))
			if v, err := node.Eval(); err == nil {
				results[i] = string(must(value.AppendJSON(nil, v)))
			} else if !errors.Is(err, ErrPending) {
				results[i] = "!" + err.Error()
			}
		}
		if !slices.Contains(results, "") {
			return results
		}
		if err := b.Run(b.Context()); err != nil || b.rounds > 5 {
			b.Fatalf("round %d: %v", b.rounds, err)
		}
	}
}

// check takes lines of an expression, a tab, and its result or a part of its error.
func (b *bench) check(record, cases string) {
	b.Helper()
	for line := range strings.Lines(strings.TrimSpace(cases)) {
		text, want, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if got := b.results(b.node(text), record)[0]; !matches(got, want) {
			b.Errorf("%s\n got %.300s\nwant %s", text, got, want)
		}
	}
}

func matches(got, want string) bool {
	return got == want || got[0] == '!' && want[0] == '!' && strings.Contains(got, want[1:])
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// model defines result as the mapper does: each field on its own, and never the whole.
func (b *bench) model(fields map[string]*expr.Node) {
	t := expr.ObjectOf()
	for name, node := range fields {
		t.Add(name, node.Type)
	}
	b.scope.Define("result", &expr.Node{Type: t, Member: func(name string) *expr.Node { return fields[name] }, Eval: func() (value.Value, error) {
		b.Error("the whole model was evaluated")
		return value.Value{}, nil
	}})
}

const order = `{"id": 18446744073709551617, "n": -3000000000, "mail": "Kim@example.com", "blank": "", "nil": null,
	"Unit Cost": 2.5, "rate": 0.12345678901234567890, "tenth": 0.1000000000000000000, "tiny": 1e-400, "keys": "brass",
	"__typename": "Order", "a b": 1, "A-B": 2, "buyer": {"name": "zoë", "items": [7]}, "scores": {"x": 1, "y": 3, "z": 2},
	"tags": ["b", "a"], "lines": [{"Part No": "p", "count": 2, "box": {"w": 1}}, {"Part No": "q", "count": 5}]}`

func TestFields(t *testing.T) {
	newBench(t, newPool(t)).check(order, `
		# f"{source.buyer.name}/{source['mail']}".title()	"Zoë/Kim@Example.Com"
		# source.mail.lower()	"kim@example.com"
		# [source.keys, source.buyer.items, source.items, source.values]	["brass",[7],null,null]
		# [[b.items, b.values] for b in [source.buyer]]	[[[7],null]]
		# list(source.buyer.keys())	["name","items"]
		# [k for k, v in source.buyer.items()]	["name","items"]
		# json.dumps(source.buyer)	"{\"name\": \"zo\\u00eb\", \"items\": [7]}"
		# {**source}["keys"]	"brass"
		# max(source.scores, key=source.scores.get)	"y"
		# sorted("ab", key=source.tags.index)	["b","a"]
		# [source.get("unit_cost"), source.get("no"), source.get("no", 4), source.get("nil", 4)]	[2.5,null,4,null]
		# [source.no, source["no"], source.no.deeper, source.blank.deeper, source["n" + "o"]]	[null,null,null,null,null]
		# [hasattr(source, "no"), getattr(source, "no", 1), "{0.mail[0]}".format(source)]	[false,1,"K"]
		# ["unit_cost" in source, "no" in source, source.__typename, source.__class__.__name__]	[true,false,"Order","Loose"]
		# [source.unit_cost, source["unit" + "_cost"], source.get("UNIT-COST", 0)]	[2.5,2.5,2.5]
		# [l.part_no for l in source.lines if l["count"] > 2]	["q"]
		# [l.part_no for l in reversed(source.lines)]	["q","p"]
		# [l.box.w for l in source.lines]	[1,null]
		# [len(l) + l.count for l in source.lines]	[5,7]
		# [l.get("box", 0) and l.count for l in source.lines]	[2,0]
		# [source.lines.count, [x.count for x in [source.lines]]]	[[2,5],[[2,5]]]
		# source.a_b	!could mean
		# (lambda s: s.a_b)(source)	!could mean
		# [source.lines[0].part_no, source.lines[-1].count, source.mail[1], source.tags[1:]]	["p",5,"i",["a"]]
		# source.lines[2].count	!IndexError
		# source.lines[2].count if len(source.lines) > 2 else "short"	"short"
		# source.mail.host if isinstance(source.mail, dict) else "text"	"text"
		# source.mail.host	!AttributeError
		# [source.upper() for source in source.tags]	["B","A"]
		# (lambda source, n=source.n: [source.real, n])(1)	[1,-3000000000]
		# [(k := len(source.tags)), k + 1]	[2,3]
		# {t: [u for u in source.tags if u != t] for t in source.tags}	{"b":["a"],"a":["b"]}
		# source.tags.pop() + source.tags.pop()	"ab"
		# source.tags	["b","a"]`)
}

func TestValuesGoingIn(t *testing.T) {
	b := newBench(t, newPool(t))
	at := func(kind value.Kind) *expr.Node { return expr.Constant(must(value.OfTime(kind, -86399999999))) }
	b.model(map[string]*expr.Node{
		"day": at(value.Date), "wall": at(value.Datetime), "instant": at(value.Timestamp),
		"place": expr.Constant(value.OfGeometry(orb.Point{4.5, 52})), "float": expr.Constant(must(value.OfFloat(0.1))),
		"made": b.node("# datetime.date(2030, 1, 2)"),
	})
	b.scope.Define("json", expr.Constant(value.OfText("a label")))
	b.check(order, `
		# [source.id + 1, source.n, source.rate, source.tenth]	[18446744073709551618,-3000000000,0.12345678901234567890,0.1]
		# [type(x).__name__ for x in (source.id, source.unit_cost, source.tenth, source.rate, source.tiny)]	["int","float","float","Decimal","Decimal"]
		# [str(result.day), str(result.wall), str(result.instant)]	["1969-12-31","1969-12-31 00:00:00.000001","1969-12-31 00:00:00.000001+00:00"]
		# [result.day, result.wall, result.instant]	["1969-12-31","1969-12-31T00:00:00.000001","1969-12-31T00:00:00.000001Z"]
		# [result.day.year, result.made.year, result.float]	[1969,2030,0.1]
		# [result.place, result.place.coordinates[0]]	[{"type":"Point","coordinates":[4.5,52]},4.5]
		# json.upper()	"A LABEL"`)
}

func TestValuesComingBack(t *testing.T) {
	newBench(t, newPool(t)).check(`{}`, `
		# [None, True, False, 0.1 + 0.2, 1e22, decimal.Decimal("1.10"), "", (), {}]	[null,true,false,0.30000000000000004,1e+22,1.10,"",[],{}]
		# len(str(10 ** 5000))	5001
		# [(n for n in range(2)), map(str, [1]), {1: 2}.items(), {1: 2}]	[[0,1],["1"],[[1,2]],{"1":2}]
		# datetime.datetime.fromisoformat("2030-01-01T00:30:00+01:00")	"2029-12-31T23:30:00Z"
		# datetime.datetime.fromisoformat("0001-01-01T00:00:00+01:00")	!outside the years
		# [math.nan]	!not a finite number
		# decimal.Decimal("-inf")	!not a finite number
		# {"a": "\ud800"}	!lone surrogate
		# {1, 2}	!use sorted()
		# iter({1, 2})	!use sorted()
		# object()	!of type object
		# "a".upper	!call it
		# b"a"	!.decode()
		# {None: 1}	!dict key of type NoneType
		# {1: 1, "1": 2}	!same as text
		# "x" * (2 ** 24 + 1)	!limit of 16 MiB
		# ("x" * 9999 for _ in iter(int, 1))	!limit of 16 MiB
		# json.loads("[" * 256 + "]" * 256)	`+strings.Repeat("[", 256)+strings.Repeat("]", 256)+`
		# json.loads("[" * 257 + "]" * 257)	!limit of 256 levels
		# (a := [], a.append(a))	!limit of 256 levels
		# int("x")	!ValueError: invalid literal
		# (1 // n for n in [0])	!ZeroDivisionError`)
}

func TestSeveralLines(t *testing.T) {
	b := newBench(t, newPool(t))
	text := "\n  #\n  source.mail  # the address\n    .lower()\r\n    .split('@')[0] +\n  '''x\n y'''  # done\n"
	if got := b.results(b.node(text), order)[0]; got != `"kimx\n y"` {
		t.Error(got)
	}
}

func TestOnlyWhatIsUsedIsEvaluated(t *testing.T) {
	b := newBench(t, newPool(t))
	broken := errors.New("a broken field")
	line, members := new(value.Arena).Object(&value.Shape{Names: []string{"good", "bad"}})
	members[0], members[1] = value.OfInt(4), value.Failed(broken)
	lines := value.OfList([]value.Value{line})
	b.model(map[string]*expr.Node{
		"good": expr.Constant(value.OfInt(1)), "lines": expr.Variable(expr.Unknown, &lines),
		"bad": {Type: expr.Unknown, Eval: func() (value.Value, error) { return value.Value{}, broken }},
	})
	b.check(`{}`, `
		# [result.good, result["good"], result.get("good")]	[1,1,1]
		# [sum(l.good for l in result.lines), result.lines[0].good, result.lines.good]	[4,4,[4]]`)
	for _, text := range []string{"# result.bad.x", "# result.lines.bad", "# [l.bad for l in result.lines]", "# result.lines"} {
		if _, err := b.node(text).Eval(); err != broken { //nolint:errorlint // it must be unchanged
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestPythonThatReadsPython(t *testing.T) {
	b := newBench(t, newPool(t))
	b.model(map[string]*expr.Node{"a": b.node("# source.n + 1"), "b": b.node("# source.n * 10")})
	node := b.node("# result.a + result.b")
	for range 2 {
		if got := b.results(node, `{"n": 1}`, `{"n": 2}`, `{"n": 1}`); fmt.Sprint(got, b.rounds) != "[12 23 12] 2" {
			t.Errorf("%v in %d rounds", got, b.rounds)
		}
		b.Reset()
	}
}

func TestProblems(t *testing.T) {
	b := newBench(t, newPool(t))
	b.model(map[string]*expr.Node{
		"total": expr.Constant(value.OfInt(1)), "lines": expr.Constant(must(value.ParseJSON(`[{"price": 1}]`))),
	})
	for _, c := range [][2]string{
		{"«# »", "must follow"},
		{"# 1 «*»", "not one Python expression"},
		{" #  'é€' + «if» + 1", "invalid syntax"},
		{"#\n  'é' +\n  'ü' + «else» +\n 2\n", "invalid syntax"},
		{"# «import» os", "invalid syntax"},
		{"# 'é', («yield» 1)", "outside function"},
		{"# 'é' + «sorce».a", "Did you mean source?"},
		{"# [1,\n 'é', «lenn»('a')]", "Did you mean len?"},
		{"# f'''\n {«sorce».a}'''", "Did you mean source?"},
		{"# «total» + 1", "Did you mean result.total?"},
		{"# «null»", "Did you mean None?"},
		{"# «pandas».x", "The names are: result, source, Python's builtins"},
		{"# [q for q in 'a'] + [«q»]", "no name q"},
		{"# 'totl' + result.«totl».real", "result has no field totl. Did you mean total?"},
		{"# result['«zzz»']", "Its fields are"},
		{"# result.total.«cents»", "is a number, which has no fields"},
		{"# result.lines[0].«prise»", "Did you mean price?"},
		{"# [l.«prise» for l in result.lines]", "Did you mean price?"},
	} {
		text := strings.NewReplacer("«", "", "»", "").Replace(c[0])
		problems := b.Compile(text, b.scope).Problems
		if len(problems) != 1 {
			t.Errorf("%q: %v", text, problems)
			continue
		}
		p := problems[0]
		if marked := text[:p.Start] + "«" + text[p.Start:p.End] + "»" + text[p.End:]; marked != c[0] || !strings.Contains(p.Detail, c[1]) {
			t.Errorf("got %q: %s\nwant %q", marked, p.Detail, c)
		}
	}
	for _, text := range []string{"# 1\x00", "# '\xff'", "# " + strings.Repeat("(", 5000), "# 1" + strings.Repeat("+1", 5000)} {
		if len(b.Compile(text, b.scope).Problems) != 1 {
			t.Errorf("%.20q compiles", text)
		}
	}
}

func TestReads(t *testing.T) {
	b := newBench(t, newPool(t))
	var got []string
	for _, origin := range b.Compile("# [source.a.b.lower(), source.c[0].d, [l.f for l in source.e]]", b.scope).Reads {
		got = append(got, strings.Join(origin.Path.Names(), "."))
	}
	if fmt.Sprint(got) != "[orders.a.b orders.c.d orders.e orders.e.f]" {
		t.Error(got)
	}
}

// BenchmarkField takes a record through both rounds. The time includes the worker's.
func BenchmarkField(t *testing.B) {
	b := newBench(t, newPool(t))
	node := b.node(`# f"{source.customer.first_name} {source.customer.last_name}".title()`)
	records := make([]value.Value, 1000)
	for i := range records {
		records[i] = must(value.ParseJSON(fmt.Sprintf(`{"customer": {"first_name": "ann%d", "last_name": "lee"}}`, i)))
	}
	for t.Loop() {
		b.Reset()
		for _, b.record = range records {
			if _, err := node.Eval(); !errors.Is(err, ErrPending) {
				t.Fatal(err)
			}
		}
		if err := b.Run(t.Context()); err != nil {
			t.Fatal(err)
		}
		for _, b.record = range records {
			if v, err := node.Eval(); err != nil || !strings.HasSuffix(v.Text(), " Lee") {
				t.Fatal(v, err)
			}
		}
	}
	t.ReportMetric(float64(t.Elapsed().Nanoseconds())/float64(t.N*len(records)), "ns/record")
}
