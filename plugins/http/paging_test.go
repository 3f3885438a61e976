package http

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
	"github.com/reprise-data/reprise/sdk/poll/polltest"
)

// Pages of 2, 1 and 2 records.
const (
	one   = `[{"id":1},{"id":2}]`
	two   = `[{"id":3}]`
	three = `[{"id":4},{"id":5}]`
)

func envelope(records, rest string) string { return `{"data":` + records + rest + `}` }

func TestEveryPageIsRead(t *testing.T) {
	for name, c := range map[string]struct {
		settings
		script
	}{
		"link": {nil, script{
			"/":        `</last>; title="a, rel=next"; rel=last, </b?x=1,2>; REL="alternate next"` + "\n" + one,
			"/b?x=1,2": "<c>; rel=next\n" + two,
			"/c":       "<d>; rel=next\n[]",
			"/d":       "</>; rel=first\n" + three,
		}},
		"url": {settings{"paging": "url", "records": "data", "next": "@odata.nextLink"}, script{
			"/":         envelope(one, `,"@odata.nextLink":"/?q=a b"`),
			"/?q=a%20b": envelope(two, `,"@odata.nextLink":"\/c"`),
			"/c":        envelope("[]", `,"@odata.nextLink":"/d"`),
			"/d":        envelope(three, ""),
		}},
		"cursor": {settings{"paging": "cursor", "records": "data", "next": "meta.next", "params": settings{"q": "a&b c"}}, script{
			"/?q=a%26b%20c":                         envelope(one, `,"meta":{"next":"x+/=&"}`),
			"/?q=a%26b%20c&cursor=x%2B%2F%3D%26":    envelope(two, `,"meta":{"next":9007199254740993}`),
			"/?q=a%26b%20c&cursor=9007199254740993": envelope("null", `,"meta":{"next":"z"}`),
			"/?q=a%26b%20c&cursor=z":                envelope(three, `,"meta":{"next":""}`),
		}},
		"after the last ID": {settings{"paging": "cursor", "records": "data", "next": "data.-1.id", "page_param": "after", "more": "has_more"}, script{
			"/":         envelope(one, `,"has_more":true`),
			"/?after=2": envelope(two, `,"has_more":true`),
			"/?after=3": envelope(three, `,"has_more":false`),
		}},
		"offset": {settings{"paging": "offset", "page_param": "$offset"}, script{
			"/?%24offset=0": "\ufeff" + one, "/?%24offset=2": two, "/?%24offset=3": three, "/?%24offset=5": "204\n",
		}},
		"offset with a total": {settings{"paging": "offset", "records": "data", "total": "n"}, script{
			"/?offset=0": envelope(one, `,"n":5`), "/?offset=2": envelope(two, `,"n":5`), "/?offset=3": envelope(three, `,"n":"5"`),
		}},
		"page": {settings{"paging": "page", "first_page": 0, "records": "data", "records_optional": true}, script{
			"/?page=0": envelope(one, ""), "/?page=1": envelope(two, ""), "/?page=2": envelope(three, ""), "/?page=3": "{}",
		}},
		"page with a flag": {settings{"paging": "page", "first_page": 1, "records": "data", "more": "more"}, script{
			"/?page=1": envelope(one, `,"more":true`), "/?page=2": envelope(two, `,"more":1`),
			"/?page=3": envelope("[]", `,"more":true`), "/?page=4": envelope(three, `,"more":0`),
		}},
		"in a body": {settings{"paging": "cursor", "records": "data", "next": "next", "body": `{"after":"{page}"}`}, script{
			`{"after":null}`:   envelope(one, `,"next":"a\"b"`),
			`{"after":"a\"b"}`: envelope(two, `,"next":"c"`),
			`{"after":"c"}`:    envelope(three, `,"next":null,"errors":[]`),
		}},
	} {
		t.Run(name, func(t *testing.T) {
			d := c.daemon(t, c.settings)
			d.Want(t, "id", "1 2 3 4 5")
			d.Want(t, "id", "1 2 3 4 5")
		})
	}
}

func TestPagingLoops(t *testing.T) {
	byToken := settings{"paging": "cursor", "records": "data", "next": "next"}
	pages := 0
	for name, d := range map[string]*polltest.Daemon{
		"the token sent":    script{"/": envelope(one, `,"next":"a"`), "/?cursor=a": envelope(two, `,"next":"a"`)}.daemon(t, byToken),
		"a cycle of links":  script{"/": "</b>; rel=next\n" + one, "/b": "</>; rel=next\n" + two}.daemon(t, nil),
		"an ignored offset": script{"/?offset=0": one, "/?offset=2": one}.daemon(t, settings{"paging": "offset"}),
		"empty for ever": daemon(serve(t, func(w http.ResponseWriter, _ *http.Request) {
			pages++
			fmt.Fprintf(w, `{"data":[],"next":%d}`, pages)
		}), byToken),
	} {
		if err := d.Read(t); !errors.Is(err, poll.ErrPagingLoop) {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestRepliesThatTheSettingsDoNotFit(t *testing.T) {
	for _, c := range []struct {
		settings
		reply, want string
	}{
		{nil, `{"result":{"orders":[{}]}}`, `"records": the reply is not a list; it has one at "result.orders"`},
		{settings{"records": "result"}, `{"result":{"orders":[{}]}}`, `it has one at "result.orders"`},
		{nil, `{"id":1}`, `write "."`},
		{settings{"records": "data"}, `{"message":"slow down"}`, `no list at "data" (it holds: message)`},
		{settings{"records": "data"}, envelope(one, `,"errors":[{"message":"timed out"}]`), `a failure at "errors": [{"message":"timed out"}]`},
		{settings{"records": "data"}, envelope(one, `,"links":{"next":"/b"}`), `more pages (see "links.next")`},
		{settings{"records": "data", "paging": "cursor", "next": "nxt"}, envelope(one, `,"nextPageToken":"b"`), `see "nextPageToken"`},
		{settings{"records": "data", "paging": "cursor", "next": "nxt", "more": "m"}, envelope(one, `,"m":true`), `names no next page`},
		{settings{"records": "data", "paging": "url", "next": "next"}, envelope(one, `,"next":{"href":"/b"}`), `name a field inside it`},
		{settings{"records": "data", "more": "more"}, envelope(one, ""), `"more": the reply has nothing`},
		{settings{"records": "data", "total": "n"}, envelope(one, ""), `"total": the reply has no whole number`},
		{nil, "<html>Sign in</html>", "It begins: <html>Sign in"},
		{nil, `[{"id":1},{"id"`, "not JSON"},
		{nil, `[{"id":1}] [{"id":2}]`, "more text after"},
		{nil, "", "(nothing)"},
		{settings{"max_response_mb": 1}, "[" + strings.Repeat(" ", 1<<20) + "]", `"max_response_mb"`},
	} {
		d := script{"/": c.reply}.daemon(t, c.settings)
		polltest.WantError(t, d.Check(t), c.want)
		if polltest.WantError(t, d.Read(t), c.want); d.Commits > 0 {
			t.Errorf("%s: there was a commit", c.want)
		}
	}
}

func TestOnePageOrRecord(t *testing.T) {
	api := script{"/": `{"id":7,"error":"a field","next":"/b","data":[{"id":1}]}`}
	api.daemon(t, settings{"records": "."}).Want(t, "id", "7")
	api.daemon(t, settings{"records": "data", "paging": "none", "errors": []string{}}).Want(t, "id", "1")
}

func TestRecordsAreKeptAsWritten(t *testing.T) {
	want := []string{`{"id":9007199254740993,"z":12345678901234567890.10,"a":1e400,"day":"0000-00-00"}`, "{\"id\":\"\xff\",\"id\":2}", "7"}
	d := script{"/": envelope("[ "+strings.Join(want, " , ")+" ]", "")}.daemon(t, settings{"records": "data"})
	if err := d.Read(t); err != nil || !slices.Equal(d.Records, want) {
		t.Fatal(err, d.Records)
	}
}

func TestAFailureKeepsThePagesBeforeIt(t *testing.T) {
	api := script{"/": "500\n"}
	d := api.daemon(t, nil)
	if err := d.Read(t); !sdk.IsRetryable(err) || d.Commits > 0 {
		t.Fatal(err, d.Commits)
	}
	api["/"], api["/b"] = "</b>; rel=next\n"+one, "500\n"
	if polltest.WantError(t, d.Read(t), "page 2", "500"); d.Values(t, "id") != "1 2" {
		t.Fatal(d.Records)
	}
	interrupted := d.Checkpoint
	api["/b"] = two
	d.Want(t, "id", "3")

	d.Checkpoint, api["/"], api["/b"] = interrupted, three, "400\nthe link has expired"
	d.Want(t, "id", "4 5")
}

func TestChildren(t *testing.T) {
	api := script{
		"/":                         `[{"id":9007199254740993} ,{"id":"../a b?c#" },{"id":null},{"id":4},{"id":5},{"id":".."},{"no":1},7]`,
		"/%C3%A9/9007199254740993":  "</more>; rel=next\n" + envelope(one, ""),
		"/more":                     envelope(two, ""),
		"/%C3%A9/..%2Fa%20b%3Fc%23": envelope(`{"n":1.10}`, ""),
		"/%C3%A9/4":                 "404\n",
		"/%C3%A9/5":                 envelope("[]", ""),
	}
	d := api.daemon(t, settings{"child_url": "/é/{id}", "child_records": "data", "child_field": "lines"})
	want := []string{
		`{"id":9007199254740993,"lines":[{"id":1},{"id":2},{"id":3}]}`, `{"id":"../a b?c#" ,"lines":{"n":1.10}}`,
		`{"id":null,"lines":null}`, `{"id":4,"lines":null}`, `{"id":5,"lines":[]}`,
	}
	if err := d.Read(t); err != nil || !slices.Equal(d.Records, want) || len(d.Rejected) != 3 || len(d.Warnings) != 1 {
		t.Fatal(err, d.Records, d.Rejected, d.Warnings)
	}
	api["/more"] = "404\n"
	if polltest.WantError(t, d.Read(t), "child_url", "404"); len(d.Records) > 0 {
		t.Fatal("a record with half its children was kept:", d.Records)
	}
	d.Settings["child_field"] = "id"
	polltest.WantError(t, d.Check(t), `"child_field"`)
}

func TestAChildNamedByTheRecord(t *testing.T) {
	d := script{"/": `[{"links":{"self":"/a?b=c"}}]`, "/a?b=c": `{"tags":[{}]}`}.daemon(t, settings{"child_url": "{links.self}"})
	d.Want(t, "children", `{"tags":[{}]}`)
}
