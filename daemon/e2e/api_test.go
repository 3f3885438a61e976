package e2e

import (
	"bufio"
	"crypto/hmac"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc/codes"
	healthpb "google.golang.org/grpc/health/grpc_health_v1"
	reflectionpb "google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// pushedInto is a pushed source s, whose field v an expression maps into the table t.
func pushedInto(expr string, lines ...string) []string {
	return []string{pushed("s"), warehouse, files, model("m", "source.s", field("v", expr)), output("t", "model.m", "v = string", lines...)}
}

// fails checks a call's status, and what it says.
func (p *project) fails(err error, code codes.Code, says ...string) {
	p.Helper()
	if status.Code(err) != code {
		p.Fatalf("got %v, want %v", err, code)
	}
	p.contains(fmt.Sprint(err), says...)
}

func failure[T any](_ T, err error) error { return err }

func TestRESTRefusesWhatItWouldMisread(t *testing.T) {
	d := newProject(t, pushedInto("source.v", toFiles)...).serve()
	d.push("s", `{"id": "a/b c", "v": "a"}`)
	const replay = "POST /v1/sources/s/replays"
	for _, c := range []struct {
		status           int
		call, body, says string
	}{
		{400, replay, `{"idz": ["1"]}`, `unknown field \"idz\"`},
		{400, replay, `{"ids": []}`, "list of IDs is empty"},
		{400, replay, `{"ids": [" "]}`, "list of IDs is empty"},
		{400, replay, `{"ids": [1]}`, "as a string"},
		{400, replay, `{"ids": ["nobody"]}`, "no record"},
		{400, replay, `{} {"ids": ["1"]}`, "does not fit"},
		{400, replay, `ids=1`, "does not fit"},
		{400, replay, `{"after": "yesterday"}`, "yesterday"},
		{400, replay + "?ids=1", ``, "no query parameters"},
		{400, "POST /v1/sources/s/replay-and-wait?ids=1", ``, "no query parameters"},
		{400, "POST /v1/sources/s/replay-and-wait", `{"ids": []}`, "list of IDs is empty"},
		{400, "GET /v1/errors?sourse=s", ``, "did you mean source?"},
		{400, "GET /v1/errors", `{"source": "s"}`, "takes no body"},
		{400, "GET /v1/errors?page_token=%21", ``, "page_token"},
		{400, "GET /v1/status?verbose=1", ``, "verbose"},
		{400, "GET /v1/sources/s/history?id=1&source=other", ``, "source"},
		{400, "POST /v1/sources/s/records?dry_run=1", `{"id": 1}`, "no query parameters"},
		{400, "POST /v1/sources/s/records", `[{"id": 1},`, "JSON Lines"},
		{404, "POST /v1/sources/ss/records", `{"id": 1}`, "did you mean s?"},
		{404, "POST /v1/sources/%ff/records", `{"id": 1}`, "no source"},
		{404, "GET /v1/replays/7", ``, "no replay 7"},
		{404, "GET /v1/replays/7/watch", ``, "no replay 7"},
		{404, "GET /v1/nothing", ``, "openapi.json"},
		{405, "GET /v1/deploy", ``, "does not take GET"},
		{405, "POST /v1/status", ``, "does not take POST"},
		{409, "POST /v1/tokens", `{"name": "admin", "role": "viewer"}`, "already"},
		{400, "POST /v1/deploy", `{"draft": {"files": {"b.hcl": "model \"x\" {}"}}}`, `"file":"b.hcl"`},
		{200, "GET /v1/sources/s/history?id=a%2Fb+c", ``, `"deleted":false`},
		{200, "GET /v1/status", ``, `"files_changed":false`},
	} {
		d.contains(strings.ReplaceAll(d.http(c.status, c.call, c.body), `": `, `":`), c.says)
	}
	d.equal(len(rest[pb.ListReplaysResponse](d, "GET /v1/replays", "").Replays), 0)
	d.equal(rest[pb.StatusResponse](d, "GET /v1/status", "").Sources["s"].Records, 1)
}

func TestOnlyHealthIsOpen(t *testing.T) {
	admin := newProject(t, pushed("s")).serve()
	reflect := func(d *daemon) error {
		stream, err := reflectionpb.NewServerReflectionClient(d.conn).ServerReflectionInfo(t.Context())
		d.must(err)
		_ = stream.Send(&reflectionpb.ServerReflectionRequest{MessageRequest: new(reflectionpb.ServerReflectionRequest_ListServices)}) // Recv says why
		reply, err := stream.Recv()
		if err == nil {
			d.contains(reply.String(), "reprise.v1.RepriseService", "grpc.health.v1.Health")
		}
		return err
	}
	for _, d := range []*daemon{admin.with(""), admin.with("wrong")} {
		d.http(200, "GET /healthz", "")
		health, err := healthpb.NewHealthClient(d.conn).Check(t.Context(), new(healthpb.HealthCheckRequest))
		d.must(err)
		d.equal(health.Status, "SERVING")
		for _, path := range []string{"/metrics", "/openapi.json", "/v1/nothing"} {
			d.http(401, "GET "+path, "")
		}
		d.fails(reflect(d), codes.Unauthenticated)
	}
	ingest, viewer := admin.as("ingest", "s"), admin.as("viewer")
	ingest.http(403, "GET /metrics", "")
	ingest.http(403, "GET /openapi.json", "")
	ingest.fails(reflect(ingest), codes.PermissionDenied)
	viewer.contains(viewer.http(200, "GET /openapi.json", ""), `"/v1/sources/{source}/replays"`, `"all_versions"`)
	viewer.must(reflect(viewer))
}

func TestAPushTakesEachFormOfBody(t *testing.T) {
	d := newProject(t, pushedInto("source.v")...).serve()
	d.collected(d.push("s", `{"id": 1, "v": "a"}`, `not JSON`, `{"v": "no ID"}`, `{"id": 1, "v": "a"}`), 1, 1, 2)
	d.collected(d.push("s", `[{"id": 2, "v": "b"}, {"id": 9007199254740993, "v": 0.10}]`), 2, 0, 0)
	d.collected(d.push("s", "{", `"id": 3,`, `"v": "c"`, "}"), 1, 0, 0)
	d.collected(d.push("s"), 0, 0, 0)
	const records = "POST /v1/sources/s/records"
	zipped := gzipped(`{"id": 4, "v": "d"}` + strings.Repeat("\n", 1<<20))
	d.http(400, records, zipped[:len(zipped)-4], "Content-Encoding", "gzip")
	d.http(415, records, zipped, "Content-Encoding", "br")
	d.http(200, records, zipped, "Content-Encoding", "gzip")
	// A reader of no known length is sent in chunks.
	code, _, err := d.send("POST", "/v1/sources/s/records", io.MultiReader(strings.NewReader(strings.Repeat("\n", 300_000)), strings.NewReader(`{"id": 5, "v": "e"}`)))
	d.must(err)
	d.equal(code, 200)
	counts, err := d.api.Push(t.Context(), &pb.PushRequest{Source: "s", Records: []byte(`{"id": 6, "v": "f"}`)})
	d.must(err)
	d.collected(counts, 1, 0, 0)
	d.rowsBecome("SELECT v FROM t", "a", "b", "0.10", "c", "d", "e", "f")
}

// announce starts a push, and sends only the start of its body.
func (d *daemon) announce(length int, start string) net.Conn {
	conn, err := net.Dial("tcp", d.address)
	d.must(err)
	d.Cleanup(func() { conn.Close() })
	_, err = fmt.Fprintf(conn, "POST /v1/sources/s/records HTTP/1.1\r\nHost: reprise\r\nAuthorization: Bearer %s\r\nContent-Length: %d\r\n\r\n%s", d.token, length, start)
	d.must(err)
	return conn
}

func (d *daemon) replyOn(conn net.Conn, status int, says string) {
	d.Helper()
	reply, err := http.ReadResponse(bufio.NewReader(conn), nil)
	d.must(err)
	defer reply.Body.Close()
	text, _ := io.ReadAll(reply.Body)
	d.equal(reply.StatusCode, status)
	d.contains(string(text), says)
}

func TestRequestsPastTheLimitAreRefused(t *testing.T) {
	d := newProject(t, pushed("s")).serve()
	d.replyOn(d.announce(64<<20+1, ""), 413, "64 MiB")
	d.replyOn(d.announce(64<<20+1, strings.Repeat("\n", 64<<20+1)), 413, "64 MiB")
	d.contains(d.http(413, "POST /v1/sources/s/records", strings.Repeat(gzipped(strings.Repeat("\n", 1<<20)), 65), "Content-Encoding", "gzip"), "64 MiB")
	d.fails(failure(d.api.Push(t.Context(), &pb.PushRequest{Source: "s", Records: make([]byte, 64<<20+1)})), codes.ResourceExhausted, "67108864")
	d.collected(d.push("s", `{"id": 1, "v": "`+strings.Repeat("x", 16<<20)+`"}`, `{"id": 2}`), 1, 0, 1)
}

func TestStalledClientsHoldUpNobodyAndAreDropped(t *testing.T) {
	d := projectIn(t, pushed("s")).serve()
	silent, err := net.Dial("tcp", d.address)
	d.must(err)
	defer silent.Close()
	var stalled []net.Conn
	for range 4 {
		stalled = append(stalled, d.announce(64<<20, `{"id": 1}`+"\n"))
	}
	d.announce(100, `{"id": 1}`+"\n").Close()
	d.collected(d.push("s", `{"id": 2}`, strings.Repeat("\n", 1<<20)), 1, 0, 0)
	t.Parallel() // the timeouts run down while other tests work
	d.equal(failure(silent.Read(make([]byte, 1))), io.EOF)
	d.replyOn(stalled[0], 408, "too slowly")
	d.equal(rest[pb.StatusResponse](d, "GET /v1/status", "").Sources["s"].Records, 1)
}

func TestPushesBeyondTheRoomWaitTheirTurn(t *testing.T) {
	d := newProject(t, pushed("s")).serve()
	blank := strings.Repeat(" ", 1<<20)
	var pushes sync.WaitGroup
	// With no length given, each of these needs half of the room.
	for i := range 16 {
		pushes.Go(func() {
			record := fmt.Sprintf(`{"id": %d}`, i) + blank
			if code, reply, err := d.send("POST", "/v1/sources/s/records", io.MultiReader(strings.NewReader(record))); code != 200 {
				t.Error(code, reply, err)
			}
		})
		pushes.Go(func() {
			if _, err := d.api.Push(t.Context(), &pb.PushRequest{Source: "s", Records: fmt.Appendf(nil, `{"id": %d}%s`, 100+i, blank)}); err != nil {
				t.Error(err)
			}
		})
	}
	pushes.Wait()
	d.equal(rest[pb.StatusResponse](d, "GET /v1/status", "").Sources["s"].Records, 32)
}

func TestListsArePaged(t *testing.T) {
	d := newProject(t, pushedInto("source.v", toFiles)...).serve()
	for i := range 5 {
		d.push("s", fmt.Sprintf(`{"id": 1, "v": %d}`, i), fmt.Sprint("bad ", i))
		d.http(200, "POST /v1/sources/s/replay-and-wait", "")
		if i > 0 {
			d.http(200, "POST /v1/tokens", fmt.Sprintf(`{"name": "t%d", "role": "viewer"}`, i))
			d.config(append(pushedInto("source.v", toFiles), fmt.Sprint("# ", i))...)
			d.http(200, "POST /v1/deploy", "")
		}
	}
	for path, want := range map[string]int{"errors?": 5, "sources/s/history?id=1&": 5, "replays?": 5, "tokens?": 5, "revisions?": 5, "audit?": 15} {
		seen, pages := map[string]bool{}, 0
		for token := ""; pages == 0 || token != ""; pages++ {
			var page map[string]any
			d.must(json.Unmarshal([]byte(d.http(200, "GET /v1/"+path+"page_size=2&page_token="+token, "")), &page))
			for _, field := range page {
				items, _ := field.([]any)
				for _, item := range items {
					seen[fmt.Sprint(item)] = true
				}
			}
			token = page["next_page_token"].(string)
		}
		d.equal([]any{path, len(seen), pages}, []any{path, want, (want + 1) / 2})
	}
}

func signature(algorithm func() hash.Hash, secret, body string) []byte {
	mac := hmac.New(algorithm, []byte(secret))
	mac.Write([]byte(body))
	return mac.Sum(nil)
}

func TestAWebhookNeedsOnlyItsSignature(t *testing.T) {
	p := newProject(t, pushed("plain"),
		pushed("shop", "webhook {", `scheme = "shopify"`, `secret = [env("NEW"), "old-hush"]`, "}"),
		pushed("own", "webhook {", `header = "X-Signature"`, `algorithm = "sha512"`, `prefix = "v1="`, `secret = file("own.key")`, "}"))
	p.env = []string{"NEW=new-hush"}
	p.write("own.key", "own-hush\n")
	admin := p.serve()
	d := admin.with("")
	const body, header = `{"id": 820982911946154508}`, "x-shopify-hmac-sha256"
	shopify := func(secret string) string {
		return base64.StdEncoding.EncodeToString(signature(sha256.New, secret, body))
	}
	own := hex.EncodeToString(signature(sha512.New, "own-hush", body))

	refusal := d.http(401, "POST /v1/sources/shop/webhook", body)
	for _, wrong := range []string{shopify("other"), shopify(""), shopify("new-hush")[:20], "not base64"} {
		d.equal(d.http(401, "POST /v1/sources/shop/webhook", body, header, wrong), refusal)
	}
	d.http(401, "POST /v1/sources/shop/webhook", body+" ", header, shopify("new-hush"))
	d.http(401, "POST /v1/sources/own/webhook", body, "X-Signature", own)
	d.http(401, "POST /v1/sources/shop/records", body, header, shopify("new-hush"))
	for _, source := range []string{"plain", "unknown"} {
		d.equal(d.http(401, "POST /v1/sources/"+source+"/webhook", body, header, shopify("new-hush")), refusal)
	}
	d.contains(d.http(413, "POST /v1/sources/shop/webhook", strings.Repeat(" ", 16<<20+1), header, "AAAA"), "16 MiB")
	d.equal(p.status().Sources["shop"].Versions+p.status().Sources["own"].Versions, 0)

	d.http(200, "POST /v1/sources/shop/webhook", body, header, shopify("new-hush"))
	d.http(200, "POST /v1/sources/shop/webhook", body, header, shopify("old-hush"))
	d.http(200, "POST /v1/sources/own/webhook", body, "X-Signature", "v1="+own)
	for _, source := range []string{"shop", "own"} {
		d.equal(len(rest[pb.HistoryResponse](admin, "GET /v1/sources/"+source+"/history?id=820982911946154508", "").Versions), 1)
	}
	p.write("own.key", "")
	d.http(503, "POST /v1/sources/own/webhook", body, "X-Signature", "v1="+hex.EncodeToString(signature(sha512.New, "", body)))
	p.lacks(admin.http(200, "GET /v1/revisions/1", "")+d.log(), "hush")
}

func TestABadWebhookBlockIsExplained(t *testing.T) {
	p := newProject(t)
	for lines, says := range map[string]string{
		`scheme = "shopify"`:                                     "Missing secret",
		`secret = "hush"`:                                        "Missing scheme",
		`scheme = "shopfy"; secret = "hush"`:                     "Did you mean shopify?",
		`scheme = "shopify"; secret = ""`:                        "cannot be empty",
		`scheme = "shopify"; secret = env("E2E_UNSET")`:          "E2E_UNSET",
		`scheme = "shopify"; secret = const.key`:                 "Secret in a constant",
		`scheme = "shopify"; secret = hush`:                      "Put text in quotes",
		`scheme = "shopify"; encoding = "hex"; secret = "hush"`:  "Two schemes",
		`header = "X-Sign"; algorithm = "md5"; secret = "hush"`:  "sha256",
		`header = "X-Sign: sha256="; secret = ["hush", "hush2"]`: "Bad header",
	} {
		p.config(`constants { key = "k" }`, pushed("s", "webhook {", strings.ReplaceAll(lines, "; ", "\n"), "}"))
		said := p.reprise(2, "validate").stderr
		p.contains(said, says)
		p.lacks(said, "hush")
	}
	p.config(source("s", `webhook { scheme = "shopify" }`))
	p.refuses(2, "validate", "Not a pushed source")
}

func (p *project) lacks(text string, parts ...string) {
	p.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			p.Fatalf("%q is in:\n%s", part, text)
		}
	}
}
