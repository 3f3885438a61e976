package e2e

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
)

// A workload is a pipeline, and its input for any size n.
type workload struct {
	name  string
	large int // the small size is a tenth
	plan  func(n int) job
}

// A job is a workload at one size. Its first input is the one that is replayed.
type job struct {
	inputs []input
	blocks []string
	// The column n of this query has so many rows, and this sum times const.factor.
	query     string
	rows, sum int
	others    int // adds to the sum, from the inputs that are not replayed
	errors    int
	postgres  bool
	// read has a daemon read the files too, where it would otherwise be pushed their lines.
	read bool
}

type input struct {
	source, format string
	lines          int
	line           func(w io.Writer, dice *rand.Rand, i int)
}

// flat is an input of small records, in which the field n counts from 1.
func flat(source string, lines int, id func(i int) int) input {
	return input{source, "jsonl", lines, func(w io.Writer, dice *rand.Rand, i int) {
		fmt.Fprintf(w, `{"id":%d,"n":%d,"email":"customer%d@example.com","key":%d}`+"\n", id(i), i+1, dice.IntN(1e5), max(0, i%1000-989))
	}}
}

func same(i int) int { return i }

func sumTo(n int) int { return n * (n + 1) / 2 }

// scaled is an output of source.n, and of other columns.
func scaled(name, source, columns string, lines ...string) string {
	return output(name, "source."+source, "n = integer; "+columns, append(lines, field("n", "source.n * const.factor"))...)
}

// each spells a text once for each number below n, which stands for every # in it.
func each(n int, text string) (all []string) {
	for i := range n {
		all = append(all, strings.ReplaceAll(text, "#", fmt.Sprint(i)))
	}
	return all
}

// versions gives each of some records as many versions as the others.
func versions(n, records int, mode string, postgres bool) job {
	j := job{inputs: []input{flat("s", n, func(i int) int { return i % records })}, rows: n, sum: sumTo(n), postgres: postgres,
		blocks: []string{scaled("t", "s", "email = string", fmt.Sprintf("mode = %q", mode))}}
	if mode == "merge" {
		j.rows, j.sum = records, sumTo(n)-sumTo(n-records)
	}
	return j
}

// hotKey links records of which 99% have the key 0.
func hotKey(inputs []input, amount string, lines ...string) job {
	return job{inputs: inputs, blocks: []string{link("l", "s", `"source.key"`, "far", `"source.key"`),
		model("m", "source.s", joined("far", "source.far", "l", lines...), field("n", amount+" * const.factor")), output("t", "model.m", "n = integer")}}
}

// keys is an input of one record for each key of flat's.
func keys(source string) input {
	return input{source, "jsonl", 11, func(w io.Writer, _ *rand.Rand, i int) { fmt.Fprintf(w, `{"id":%d,"key":%[1]d,"n":1}`+"\n", i) }}
}

var workloads = []workload{
	{"tiny", 300_000, func(n int) job {
		return job{rows: n, sum: sumTo(n), blocks: []string{scaled("t", "s", "id = string")},
			inputs: []input{{"s", "jsonl", n, func(w io.Writer, dice *rand.Rand, i int) {
				fmt.Fprintf(w, `{"id":"%016x","n":%d}`+"\n", dice.Uint64(), i+1)
			}}}}
	}},
	{"wide-csv", 10_000, func(n int) job {
		return job{rows: n, sum: sumTo(n), read: true, blocks: []string{scaled("t", "s", "id = integer; "+strings.Join(each(498, "c# = integer"), "; "))},
			inputs: []input{{"s", "csv", n, func(w io.Writer, dice *rand.Rand, i int) {
				if i == 0 {
					fmt.Fprintln(w, "id,n,"+strings.Join(each(498, "c#"), ","))
				}
				fmt.Fprint(w, i, ",", i+1)
				for range 498 {
					fmt.Fprint(w, ",", dice.IntN(1000))
				}
				fmt.Fprintln(w)
			}}}}
	}},
	{"documents", 200, func(n int) job { // of 1 MB
		return job{rows: n, sum: sumTo(n), blocks: []string{scaled("t", "s", "words = integer", field("words", "SUM(source.parts.words)"))},
			inputs: []input{{"s", "jsonl", n, func(w io.Writer, dice *rand.Rand, i int) {
				fmt.Fprintf(w, `{"id":%d,"n":%d,"parts":[{}`, i, i+1)
				for range 10_000 {
					fmt.Fprintf(w, `,{"title":"Part %d","words":%d,"text":"A line of the document, and its checksum: %016x"}`, dice.IntN(1000), dice.IntN(100), dice.Uint64())
				}
				fmt.Fprintln(w, "]}")
			}}}}
	}},
	{"keys-are-data", 50_000, func(n int) job {
		return job{rows: n, sum: 20 * n, blocks: []string{output("t", "source.s", "n = integer", field("n", "SUM(VALUES(source.stock).n) * const.factor"))},
			inputs: []input{{"s", "jsonl", n, func(w io.Writer, dice *rand.Rand, i int) {
				fmt.Fprintf(w, `{"id":%d,"stock":{"none":{"n":0}`, i)
				for range 20 {
					fmt.Fprintf(w, `,"sku-%012x":{"n":1}`, dice.Uint64()>>16)
				}
				fmt.Fprintln(w, "}}")
			}}}}
	}},
	{"mostly-updates", 400_000, func(n int) job { return versions(n, n/20, "merge", false) }},
	{"one-record", 100_000, func(n int) job { return versions(n, 1, "history", false) }},
	{"hot-key-to-one", 200_000, func(n int) job {
		j := hotKey([]input{flat("s", n, same), keys("far")}, "far.n")
		j.rows, j.sum = n, n
		return j
	}},
	{"hot-key-to-many", 200_000, func(n int) job {
		j := hotKey([]input{keys("s"), flat("far", n, same)}, "SUM(far.n)", "many = true")
		j.rows, j.sum = 11, sumTo(n)
		return j
	}},
	{"hot-key-by-mistake", 100_000, func(n int) job { // every record has too many matches
		j := hotKey([]input{flat("s", n, same), flat("far", n, same)}, "far.n")
		j.errors = n
		return j
	}},
	{"20-outputs", 50_000, func(n int) job {
		return job{inputs: []input{flat("s", n, same)}, rows: 20 * n, sum: 20 * sumTo(n), blocks: each(20, scaled("t#", "s", "email = string")),
			query: strings.Join(each(20, "SELECT n FROM t#"), " UNION ALL ")}
	}},
	{"200-sources", 200, func(n int) job {
		j := job{rows: 100 * n, sum: sumTo(100), others: (n - 1) * sumTo(100), read: true, blocks: each(n, scaled("t#", "s#", "email = string")),
			query: strings.Join(each(n, "SELECT n FROM t#"), " UNION ALL ")}
		for _, name := range each(n, "s#") {
			j.inputs = append(j.inputs, flat(name, 100, same))
		}
		return j
	}},
	{"all-errors", 200_000, func(n int) job {
		return job{inputs: []input{flat("s", n, same)}, errors: n, blocks: []string{scaled("t", "s", "email = integer")}}
	}},
	{"duckdb-merge", 400_000, func(n int) job { return versions(n, n, "merge", false) }},
	{"duckdb-history", 400_000, func(n int) job { return versions(n, n/2, "history", false) }},
	{"postgres-merge", 300_000, func(n int) job { return versions(n, n, "merge", true) }},
	{"postgres-history", 300_000, func(n int) job { return versions(n, n/2, "history", true) }},
}
