package expr

import (
	"strings"
	"testing"
)

const sampleOrder = `{
	"number": 1042, "net": "80.50", "tax": "6", "grouped": "2,500", "empty": "", "void": null, "city": "Lyon", "off": "False",
	" Ship-To ": {"Zip Code": "69001"}, "Total": 1, "TOTAL": 2, "big": 99999999999999999999999999999999999999,
	"lines": [{"sku": "k", "qty": 2, "price": "4.25", "taxes": [{"n": 1}, {"n": 2}]}, {"sku": "m", "qty": 1, "price": "10"}]
}`

func TestSyntax(t *testing.T) {
	expect(t, sampleOrder, []Example{
		{`[tRuE, FALSE, Null, .5, 2e2, 1.50]`, `[true, false, null, 0.5, 200, 1.50]`},
		{`'it\'s' + "\t\"\\\n"`, `"it's\t\"\\\n"`},
		{`"\w+\.\d"`, `"\\w+\\.\\d"`},
		{"{\n  'a b': [1, 2,],\n  c: {},\n}", `{"a b": [1, 2], "c": {}}`},
		{`[to_string(1), TOSTRING(1), String (1)]`, `["1", "1", "1"]`},
		{`source["lines"][-2]["sku"]`, `"k"`},
		{`[source.lines[9], source.lines[-9], source.lines[source.void], source.lines[source.empty], source.void[1]]`, `[null, null, null, null, null]`},
		{`source.lines[source.number - 1042]`, `error: no position 0`},
		{`source.lines[1.5]`, `error: not a whole number`},
		{`{"Lyon": 69}[source.city]`, `69`},
		{`source.city[1]`, `error: not a list`},
		{`source.city.name`, `error: not an object`},
		{`source.ship_to.zip_code`, `"69001"`},
		{`source.Total`, `1`},
		{`source.total`, `error: could mean "Total" or "TOTAL"`},
		{`source.lines.taxes.n`, `[[1, 2], null]`},
	})
}

func TestPrecedence(t *testing.T) {
	expect(t, sampleOrder, []Example{
		{`10 - 4 - 3`, `3`}, {`24 / 4 / 3`, `2`}, {`2 + 7 % 4 * 2`, `8`}, {`(2 + 3) * 4`, `20`},
		{`-3 ^ 2`, `-9`}, {`(-3) ^ 2`, `9`}, {`4 ^ 2 ^ -1`, `2`}, {`2 ^ -2 * 8`, `2.00`}, {`- -1`, `1`}, {`9 % -4`, `-3`},
		{`1 + 1 < 3 == 2 > 1`, `true`}, {`true || false && false`, `true`}, {`!0 == true`, `true`}, {`1 == 2 || 3 == 3`, `true`},
	})
}

func TestNumbersAreExactOrAnError(t *testing.T) {
	expect(t, sampleOrder, []Example{
		{`1.1 * 1.1`, `1.21`}, {`2 / 3`, `0.666666666666666667`}, {`1 / 3000`, `0.000333333333333333333`},
		{`1 / 3 * (1 / 3) * (1 / 3) > 0.037`, `true`}, {`1 ^ 99999999`, `1`}, {`2 ^ 100`, `1267650600228229401496703205376`},
		{`10 ^ 30 / 7`, `142857142857142857142857142857.142857142857142857`}, {`ROUND(10 ^ 30 / 7 * 2, 12)`, `285714285714285714285714285714.285714285714`},
		{`source.big - 1`, `99999999999999999999999999999999999998`},
		{`source.big + 1`, `error: 38 digits`}, {`1.01 ^ 99`, `error: FLOAT`}, {`1e38`, `error: out of range`},
		{`5 % 0`, `error: division by zero`}, {`0 ^ -1`, `error: division by zero`}, {`(-8) ^ 0.5`, `error: negative`},
		{`FLOAT(1) / 3`, `0.3333333333333333`}, {`FLOAT("1e308") * 10`, `error: finite`}, {`FLOAT(0.1) == 0.1`, `true`},
		{`[ROUND(FLOAT(2.675), 2), ROUND(FLOAT(-0.4)), INT(FLOAT(2.9)), DECIMAL(FLOAT(0.1))]`, `[2.68, 0, 2, 0.1]`},
		{`ROUND(source.big, 9223372036854775807) == source.big`, `true`},
	})
}

func TestTextThatReadsAsANumber(t *testing.T) {
	expect(t, sampleOrder, []Example{
		{`source.net * source.tax`, `483.00`}, {`-source.tax`, `-6`}, {`source.tax + 0.5`, `6.5`},
		{`source.net + source.tax`, `error: CONCAT`}, {`source.city + source.tax`, `"Lyon6"`}, {`source.city + 1`, `error: "Lyon" is not a number`},
		{`source.number + " " + source.city`, `error: CONCAT`},
		{`[source.net > source.tax, source.net > "9a", source.tax == 6.0, source.tax == "6.0", source.city == 6]`, `[true, false, true, false, false]`},
		{`[source.empty + 1, source.empty < 1, source.empty < source.tax, source.empty == 0]`, `[null, null, null, false]`},
		{`source.grouped > 1`, `error: PARSE_NUMBER`}, {`source.grouped == 2500`, `error: PARSE_NUMBER`}, {`source.city < 1`, `error: not a number`},
		{`SUM(source.net, source.city)`, `error: SUM: "Lyon" is not a number`}, {`MAX(source.city, 1)`, `error: not a number`},
		{`SORT([source.grouped, "1"])`, `error: PARSE_NUMBER`}, {`SORT([10, "9", "", 1.5])`, `[1.5, "9", 10, ""]`},
	})
}

func TestNullAndConditions(t *testing.T) {
	expect(t, sampleOrder, []Example{
		{`[source.void * 2, -source.void, source.void + source.city, source.void >= 1, ABS(source.void), ROUND(1, source.void)]`, `[null, null, null, null, null, null]`},
		{`[source.void == source.none, source.void != 0, source.void == source.empty]`, `[true, true, false]`},
		{`[!source.void, !source.empty, !source.off, !"0", !0.0, !-2, !"TRUE"]`, `[true, true, true, true, true, false, false]`},
		{`[1 == true, "1" == true, source.off == false, 2 == true]`, `[true, true, true, false]`},
		{`source.city && true`, `error: not true or false`}, {`source.lines || true`, `error: not true or false`}, {`AND(true, source.tax)`, `error: not true or false`},
		{`[MAP(each, source.void), FIRST(source.empty), KEYS(source.void), ZIP(source.void), SLICE([1], source.void)]`, `[null, null, null, null, null]`},
		{`[COUNT(source.void), INDEX(source.void, 1), SUMIF(source.void, 1, source.void), SUMPRODUCT(source.void, [2])]`, `[0, 0, 0, 0]`},
	})
}

func TestElementByElement(t *testing.T) {
	expect(t, sampleOrder, []Example{
		{`source.lines.price * source.lines.qty`, `[8.50, 10]`}, {`1 - [[1], [2, null]]`, `[[0], [-1, null]]`}, {`source.lines.sku + "!"`, `["k!", "m!"]`},
		{`[] * 2`, `[]`}, {`source.lines.qty + [1]`, `error: differ in length`}, {`source.lines.qty > 1`, `error: no order`},
		{`ROUND(source.lines.price, [1, -1])`, `[4.3, 10]`}, {`ROUND(source.lines.price, [1])`, `error: differ in length`},
		{`DECIMAL(source.lines.price, "1")`, `[[4.25, 10], 1]`}, {`ALLOCATE([1, 2], source.lines.qty, 1)`, `[[0.7, 0.3], [1.3, 0.7]]`},
		{`[source.lines.qty == ["2", 1.0], {"a": 1, "b": 2} == {"b": 2, "a": 1}, {"a": 1} == {"b": 1}]`, `[true, true, false]`},
	})
}

func TestOnlyWhatIsNeededIsEvaluated(t *testing.T) {
	for _, bad := range []string{`1 / 0`, `INT("x")`, `source.city * 2`, `ROUND("x")`, `[1][0]`, `ERROR("no")`} {
		for _, e := range []Example{
			{`IF(true, 1, $)`, `1`}, {`IF(source.void, $, 1)`, `1`}, {`IFS(false, $, true, 1, $, $)`, `1`}, {`SWITCH(2, 1, $, 2, 1, $, $, $)`, `1`},
			{`IFERROR(1, $)`, `1`}, {`IFERROR($, 1)`, `1`}, {`COALESCE(null, 1, $)`, `1`}, {`GET("a", {"a": 1}, $)`, `1`}, {`LOOKUP(2, [2], [1], $)`, `1`},
			{`false && $`, `false`}, {`true || $`, `true`}, {`AND(false, $)`, `false`}, {`OR(true, $)`, `true`},
			{`MAP(each + $, [])`, `[]`}, {`ANY(each || $, [true, false])`, `true`}, {`IF(true, $, 1)`, `error: `}, {`IFERROR($, $)`, `error: `},
		} {
			expect(t, sampleOrder, []Example{{strings.ReplaceAll(e.Expr, "$", bad), e.Result}})
		}
	}
}

func TestLambdas(t *testing.T) {
	expect(t, sampleOrder, []Example{
		{`MAP(SUM(MAP(each.n, each.taxes)), source.lines)`, `[3, 0]`},
		{`MAP(LAMBDA(MAP(each * row, [1, 2]), row), [1, 10])`, `[[1, 2], [10, 20]]`},
		{`MAP(LAMBDA(source + 1, source), [1])`, `[2]`},
		{`MAP(UNIQUE(each), [[1, 1], [2, 1, 2]])`, `[[1], [2, 1]]`},
		{`MAP(MERGE(each, {"z": 0}), [{"a": 1}, {"z": 2, "b": 3}, null])`, `[{"a": 1, "z": 0}, {"z": 0, "b": 3}, {"z": 0}]`},
		{`MAP(GET(each, source), ["city", "tax", "none"])`, `["Lyon", "6", null]`},
		{`MAP(SUM(each.items.qty), GROUP_BY(each.qty > 0, source.lines))`, `[3]`},
		{`UNIQUE([["a", "b"], ["ab"], [["a"], "b"], ["a", "b"], [], "", null, [null]])`, `[["a", "b"], ["ab"], [["a"], "b"], [], "", null, [null]]`},
		{`REDUCE(LAMBDA(IF(ISNULL(best) || line.price > best.price, line, best), best, line), source.lines, null).sku`, `"m"`},
	})
}

func TestArrayExpression(t *testing.T) {
	expect(t, sampleOrder, []Example{
		{`source.lines.sum = source.lines.qty * source.lines.price, source.lines["in"] = source.city`, `[{"sum": 8.50, "in": "Lyon"}, {"sum": 10, "in": "Lyon"}]`},
		{`source.lines.taxes = SUM(source.lines.taxes.n)`, `[{"taxes": 3}, {"taxes": 0}]`},
		{`source.ship_to.zip = INT(source.ship_to.zip_code)`, `{"zip": 69001}`},
		{`source.none.a = 1`, `[]`},
		{`source.city.a = 1`, `error: ==`},
		{`source.lines.a = 1, source.ship_to.b = 2`, `error: must start with source.lines`},
		{`source.lines.a = 1, source.lines.a = 2`, `error: already has a field a`},
		{`IF(source.lines.a = 1, 2)`, `error: write ==`},
	})
}

func TestLimits(t *testing.T) {
	sixty := "[" + strings.Repeat("1, ", 60) + "]"
	expect(t, `{"list": [`+strings.Repeat("1,", 9999)+`1]}`, []Example{
		{strings.Repeat("1 + ", 10000) + "1", `10001`},
		{strings.Repeat("1 + ", 20000) + "1", `error: 64 KiB`},
		{strings.Repeat("(", 200) + "1" + strings.Repeat(")", 200), `1`},
		{strings.Repeat("[", 300), `error: 256 levels`},
		{strings.Repeat("-", 300) + "1", `error: 256 levels`},
		{`REDUCE(LAMBDA(t + t, t, n), ` + sixty + `, "ab")`, `error: limit of 256 MiB`},
		{`REDUCE(LAMBDA([t, t], t, n), ` + sixty + `, 1) == 1`, `error: limit of 256 MiB`},
		{`IFERROR(MAP(LAMBDA(source.list, n), source.list), 0)`, `error: limit of 256 MiB`},
	})
}
