package http

import (
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
)

func TestPage(t *testing.T) {
	page, p := daemontest.ReadPage(t, "plugins/http"), daemontest.New(t, "http", daemontest.Plugin(t, "http"))
	p.Env = []string{"HELPDESK_TOKEN=the-helpdesk-token"}
	api := serve(t, script{
		"/v1/tickets?limit=100":          envelope(`[{"id":1,"subject":"Late","updated_at":"2025-01-31T10:00:00Z"}]`, `,"meta":{"next_cursor":"b"}`),
		"/v1/tickets?limit=100&cursor=b": envelope("[]", ""),
		"/v1/tickets/1/comments":         envelope(one, ""),
		"/":                              envelope(one, `,"has_more":true`),
		"/?starting_after=2":             envelope(two, `,"has_more":false`),
	}.ServeHTTP)
	p.Try(page.Take(t, "hcl", `source "tickets"`), settings{"url": api + "/v1/tickets"})
	p.WantRows("SELECT id, subject, comments FROM tickets", "1|Late|2")

	p.Try(p.Source("source.id", "config {\nurl = \""+api+"/\"\nrecords = \"data\"\n"+page.Take(t, "hcl", "starting_after")+"}\n"), nil)
	p.WantRecord("s", "3")
}
