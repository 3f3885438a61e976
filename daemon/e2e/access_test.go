package e2e

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"google.golang.org/grpc/codes"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

func TestTokensWorkWithAndWithoutADaemon(t *testing.T) {
	p := newProject(t, pushed("a"), pushed("b"))
	for args, says := range map[string]string{
		"x": "give the token a role", "x --role ingest": "name at least one", "x --role viewer --source a": "only an ingest token", "local:root --role admin": "name",
	} {
		p.refuses(2, "token create "+args, says)
	}
	secret := strings.TrimSpace(p.reprise(0, "token", "create", "shop", "--role", "ingest", "--source", "a").stdout)
	p.refuses(2, "token create shop --role viewer", "already")

	admin := p.serve()
	shop := admin.with(secret)
	shop.push("a", `{"id": 1}`)
	shop.http(403, "POST /v1/sources/b/records", `{"id": 1}`)
	shop.http(403, "POST /v1/sources/unknown/records", `{"id": 1}`)
	p.fails(failure(shop.api.Push(t.Context(), &pb.PushRequest{Source: "b", Records: []byte(`{"id": 1}`)})), codes.PermissionDenied)
	p.refuses(2, "token revoke "+secret, "no token of that name")
	shown := p.reprise(0, "token", "list").stdout + p.reprise(0, "audit").stdout + admin.log()
	p.contains(shown, "shop   ingest  a", "admin  admin")
	p.lacks(shown, secret, admin.token)
	p.reprise(0, "token", "revoke", "shop")
	shop.http(401, "POST /v1/sources/a/records", `{"id": 2}`)
	p.fails(failure(shop.api.Push(t.Context(), &pb.PushRequest{Source: "a"})), codes.Unauthenticated)

	p.equal(admin.stop(syscall.SIGTERM), 0)
	p.must(filepath.WalkDir(p.path(".reprise"), func(path string, entry fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), secret) {
			t.Errorf("%s holds a token", path)
		}
		return err
	}))
	again := p.serve()
	p.equal(again.token, admin.token)
	again.with(secret).http(401, "POST /v1/sources/a/records", `{"id": 2}`)

	// A lost file is made again, and the token that it had stays good.
	p.equal(again.stop(syscall.SIGTERM), 0)
	p.remove(".reprise/admin.token")
	again = p.serve()
	p.equal(rest[pb.WhoAmIResponse](again, "GET /v1/whoami", "").Name, "admin-2")
	again.with(admin.token).http(200, "GET /v1/tokens", "")
}

func TestTheAuditLogSaysWhoChangedWhat(t *testing.T) {
	p := newProject(t, pushedInto("source.v", toFiles)...)
	p.run(0)
	p.run(0)
	admin := p.serve()
	editor, viewer := admin.as("editor"), admin.as("viewer")
	admin.push("s", `{"id": "someone@example.com"}`)
	editor.http(200, "POST /v1/deploy", draftOf("more.hcl", `constants { private = "words" }`))
	viewer.http(403, "POST /v1/rollback", "")
	editor.http(200, "POST /v1/sources/s/replays", `{"ids": ["someone@example.com"], "after": "2020-01-02T00:00:00Z"}`)
	p.replay(0, "s")
	viewer.http(200, "GET /v1/status", "")
	p.write("more.hcl", "model {")
	p.must(admin.process.Process.Signal(syscall.SIGHUP))
	p.eventually(admin.logged("the old revision keeps running"))

	var got []string
	for _, e := range ask[pb.ListAuditResponse](p, 0, "audit").Entries {
		by, _, _ := strings.Cut(e.By, ":")
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(by, " ", e.Call, " ", e.Request, " ", e.Outcome)), " "))
	}
	p.equal(strings.Join(got, "\n"), `signal Deploy InvalidArgument
local RunReplay source=s OK
editor StartReplay source=s after=2020-01-02T00:00:00Z ids=(1) OK
viewer Rollback PermissionDenied
editor Deploy draft=more.hcl OK
admin CreateToken name=viewer role=viewer OK
admin CreateToken name=editor role=editor OK
local CreateToken name=admin role=admin OK
local Deploy OK`)
	p.contains(p.reprise(0, "audit", "--before", "6", "--limit", "1").stdout, "revision=2 changed=true")
}

func draftOf(name, text string) string {
	request, _ := json.Marshal(map[string]any{"draft": map[string]any{"files": map[string]string{name: text}}})
	return string(request)
}

// reservedBlocks and reservedPipeline have one of each thing that only an admin may change.
var reservedBlocks = block("destination", "files", `plugin = "file"`, `config { path = const.folder }`) +
	pushed("s", "webhook {", `scheme = "shopify"`, `secret = "hush"`, "}") + pushed("costs")

var reservedPipeline = strings.Join([]string{
	"constants {\nfolder = \"out\"\nsuffix = \"!\"\nfree = 1\n}",
	link("by_id", "s", `"source.id"`, "costs", `"source.id"`),
	model("feed", "source.s", joined("cost", "source.costs", "by_id"), field("v", "LOWER(source.v)")),
	model("snake", "model.feed", `local "text" { expr = "up.v" }`, field("v", "# text.title() + const.suffix")),
	output("titles", "model.snake", "v = string", toFiles),
	model("plain", "source.s", field("v", "TRIM(source.v)")),
	output("plains", "model.plain", "v = string", toFiles),
}, "\n")

func reservedProject(t *testing.T) *project {
	p := newProject(t, reservedPipeline)
	p.write("admin.hcl", reservedBlocks)
	return p
}

func TestAnEditorCannotReachWhatIsAnAdmins(t *testing.T) {
	p := reservedProject(t)
	admin := p.serve()
	admin.push("s", `{"id": 1, "v": "a"}`)
	editor, viewer := admin.as("editor"), admin.as("viewer")
	ran := p.path("python-ran")
	python := fmt.Sprintf("# open('%s', 'w').write('x')", ran)
	type file struct{ name, text string }
	original := map[string]string{"main.hcl": reservedPipeline, "admin.hcl": reservedBlocks}
	changed := func(old, new string) file {
		name := "admin.hcl"
		if !strings.Contains(reservedBlocks, old) {
			name = "main.hcl"
		}
		p.contains(original[name], old)
		return file{name, strings.Replace(original[name], old, new, 1)}
	}
	added := func(block string) file { return file{"main.hcl", reservedPipeline + block} }
	for names, f := range map[string]file{
		"model.plain":       changed("TRIM(source.v)", python),
		"model.plain ":      changed("TRIM(source.v)", `\n \u0023`+python[1:]),
		"model.fresh":       added(model("fresh", "source.s", `object "o" {`, field("v", python), "}")),
		"output.plains":     changed("from = model.plain", "from = model.plain\nfilter = \""+python+`"`),
		"model.snake":       changed("text.title()", "text.upper()"),
		"model.snake ":      changed(`"up.v"`, `"'other input'"`),
		"model.feed":        changed("LOWER(source.v)", "'other input'"),
		"link.by_id":        changed(`key = "source.id"`, `key = "source.v"`),
		"const.suffix":      changed(`"!"`, `"?"`),
		"const.folder":      changed(`"out"`, `"elsewhere"`),
		"destination.files": changed("const.folder", `env("HOME")`),
		"destination.more":  added(block("destination", "more", `plugin = "file"`, `config { path = file("main.hcl") }`)),
		"alert.leak":        added(block("alert", "leak", `url = "http://127.0.0.1:1/${env("HOME")}"`)),
		"source.costs ":     changed(`source "costs" {`, `source "costs" {`+"\n"+`redact "v" { action = "drop" }`),
		"source.more":       added(source("more")),
		"source.s":          changed(`"hush"`, `"known"`),
		"source.costs":      changed(`source "costs" {`, `source "costs" {`+"\n"+`deleted_when = "true"`),
		"source.s ":         changed(`source "s" {`, "/*\n"+`source "s" {`),
	} {
		refused := func(d *daemon, call, body string) {
			t.Helper()
			said := d.http(403, "POST /v1/"+call, body)
			p.contains(said, "only an admin")
			if p.lacks(said, "hush"); names != "source.s " {
				p.contains(said, strings.TrimSpace(names))
			}
		}
		draft := draftOf(f.name, f.text)
		for _, call := range []string{"deploy", "validate", "plan", "test", "lineage", "preview", "pipeline"} {
			refused(editor, call, draft)
		}
		p.equal(p.read(f.name), original[f.name])

		p.write(f.name, f.text)
		for _, call := range []string{"deploy", "run", "validate", "plan", "test", "lineage", "preview"} {
			refused(editor, call, "")
		}
		refused(viewer, "validate", "")
		refused(viewer, "eval", `{"expression": "const.free"}`)
		p.write(f.name, original[f.name])
	}

	// Python that an admin has deployed runs only as a part of delivery.
	test := block("test", "x", "target = output.titles", `record "s" { value = { id = 2, v = "chosen" } }`, "expect = []")
	below := model("below", "source.costs", joined("s", "model.snake", "by_id"), field("v", "s.v"))
	for _, c := range [][2]string{
		{"eval", fmt.Sprintf(`{"expression": %q}`, python)},
		{"preview", `{"name": "snake", "id": "1"}`},
		{"preview", `{"name": "titles", "record": "{\"id\": 2, \"v\": \"chosen\"}"}`},
		{"preview", `{"name": "below", "record": "{\"id\": 1}", ` + draftOf("more.hcl", below)[1:]},
		{"test", draftOf("more.hcl", test)},
		{"plan", draftOf("main.hcl", changed("from = model.snake", "from = model.snake\nfilter = \"snake.v != 'x'\"").text)},
	} {
		p.contains(editor.http(403, "POST /v1/"+c[0], c[1]), "Python")
	}

	// Nor does a rollback bring back what an admin has taken out.
	p.write("more.hcl", source("more"))
	p.reprise(0, "deploy")
	p.contains(editor.http(403, "POST /v1/rollback", ""), "source.more differs")
	p.reprise(0, "rollback")
	p.contains(editor.http(403, "POST /v1/rollback", `{"revision": 2}`), "source.more differs")
	if _, err := os.Stat(ran); err == nil {
		t.Error("an editor's Python has run")
	}
	p.equal(p.status().Revision, 3)
}

func TestAGuessAtASecretIsNeverConfirmed(t *testing.T) {
	p := reservedProject(t)
	editor := p.serve().as("editor")
	for _, name := range []string{"admin.hcl", "copy.hcl"} {
		right := editor.http(403, "POST /v1/validate", draftOf(name, reservedBlocks))
		p.equal(editor.http(403, "POST /v1/validate", draftOf(name, strings.Replace(reservedBlocks, "hush", "loud", 1))), right)
	}

	// Nor can the files' base be worked out from them: under another store they have another.
	base := rest[pb.Pipeline](editor, "POST /v1/pipeline", "").Base
	twin := projectIn(t, reservedPipeline)
	twin.write("admin.hcl", reservedBlocks)
	p.lacks(rest[pb.Pipeline](twin.serve(), "POST /v1/pipeline", "").Base, base)

	editor.stop(syscall.SIGTERM)
	p.serve().http(200, "POST /v1/deploy", `{"draft": {"base": "`+base+`"}}`)
}

func TestAnEditorChangesMappings(t *testing.T) {
	p := reservedProject(t)
	admin := p.serve()
	admin.push("s", `{"id": 1, "v": "a"}`)
	editor, viewer := admin.as("editor"), admin.as("viewer")
	text := strings.NewReplacer("TRIM(source.v)", "CONCAT(source.v, const.free)", "free = 1", "free = 2").Replace(reservedPipeline) +
		output("more", "model.snake", "v = string", toFiles) + link("other", "s", `"source.v"`, "costs", `"source.v"`)
	draft := draftOf("main.hcl", text)
	for _, call := range []string{"validate", "plan", "test", "lineage", "preview"} {
		p.contains(viewer.http(403, "POST /v1/"+call, draft), "a draft needs the editor role")
	}
	p.equal(rest[pb.PreviewResponse](viewer, "POST /v1/preview", `{"name": "plain", "draft": {}}`).Result, `{"v":"a"}`)
	p.equal(rest[pb.PreviewResponse](editor, "POST /v1/preview", `{"name": "plain", `+draft[1:]).Result, `{"v":"a2"}`)
	p.contains(editor.http(400, "POST /v1/deploy", draftOf("main.hcl", strings.Replace(text, `const.free)" }`, `const.free) }`, 1))), "Unclosed quote")
	p.equal(rest[pb.DeployResponse](editor, "POST /v1/deploy", draft).Revision, 2)
	p.equal(p.read("main.hcl"), text)
	editor.http(200, "POST /v1/finish", `{"outputs": ["more"]}`)
	p.contains(p.lines("more")[0], `"v":"A!"`)
	p.equal(rest[pb.DeployResponse](editor, "POST /v1/rollback", "").Revision, 3)
	p.equal(rest[pb.Revision](viewer, "GET /v1/revisions/3", "").DeployedBy, "editor")
}

func TestStoredFilesShowNoSecret(t *testing.T) {
	const api = `source "api" {
  plugin   = "http"
  identity = ["source.id"]
  schedule = "@manual"
  config {
    # until May: hush-1
    url     = "http://127.0.0.1:1/orders" // or hush-2
    headers = { X-Key = "hush-3" }
  }
}
model "m" {
  # a remark
  input "source" { from = source.api }
}
# source "old" {
#   config { token = "hush-4" }
# }
`
	p := newProject(t, api)
	p.must(buildPlugins("http"))
	admin := p.serve()
	byAdmin, byEditor := admin.http(200, "GET /v1/revisions/0", ""), admin.as("editor").http(200, "GET /v1/revisions/0", "")
	p.lacks(byAdmin+byEditor, "hush")
	p.contains(byAdmin, "127.0.0.1:1/orders", "a remark")
	p.lacks(byEditor, "127.0.0.1")

	p.config(`constants { key = "k" }`, strings.Replace(api, `"hush-3"`, `"Key ${const.key}"`, 1))
	p.refuses(2, "validate", "Secret in a constant", "headers")
}
