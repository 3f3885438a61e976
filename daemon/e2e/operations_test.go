package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	pb "github.com/reprise-data/reprise/proto/reprise/v1"
)

// metricsBecome waits until each of these starts a line of /metrics.
func (d *daemon) metricsBecome(lines ...string) {
	d.Helper()
	d.eventually(func() error {
		page := d.http(200, "GET /metrics", "")
		for _, line := range lines {
			if !strings.Contains(page, "\n"+line) {
				return fmt.Errorf("%q is not in:\n%s", line, page)
			}
		}
		return nil
	})
}

var pushedEvents = block("source", "events", `identity = ["source.id"]`)

func TestMetrics(t *testing.T) {
	p := newProject(t, pushedEvents, source("absent"), warehouse, files,
		output("events", "source.events", "id = integer; n = integer", `filter = "source.id != 3"`),
		output("blocked", "source.events", "id = integer", toFiles))
	p.write("out", "a file where a folder should be")
	d := p.serve()
	d.with("").http(401, "GET /metrics", "")
	d.metricsBecome(`reprise_source_records_total{outcome="stored",source="events"} 0`+"\n", "reprise_revision 1\n")
	d.http(200, "POST /v1/sources/events/records", `[{"id":1,"n":1},{"id":1,"n":1},{"id":2,"n":"x"},{"id":3},{"n":4}]`)
	d.as("viewer").metricsBecome(strings.SplitAfter(`reprise_source_records_total{outcome="stored",source="events"} 3
reprise_source_records_total{outcome="unchanged",source="events"} 1
reprise_source_records_total{outcome="rejected",source="events"} 1
reprise_source_listed_errors{source="events"} 1
reprise_source_failing{source="events"} 0
reprise_source_failing{source="absent"} 1
reprise_output_versions_total{outcome="published",output="events"} 1
reprise_output_versions_total{outcome="errored",output="events"} 1
reprise_output_versions_total{outcome="skipped",output="events"} 1
reprise_output_listed_errors{output="events"} 1
reprise_output_lag_versions{output="events"} 0
reprise_output_lag_versions{output="blocked"} 3
reprise_output_failing{output="blocked"} 1
process_cpu_seconds_total`, "\n")...)
	page := d.http(200, "GET /metrics", "")
	for _, name := range []string{
		`reprise_output_commit_seconds_count{output="events"}`, `reprise_output_lag_seconds{output="blocked"}`, "reprise_store_bytes",
		`reprise_output_failures_total{output="blocked"}`, `reprise_source_failures_total{source="absent"}`, "go_goroutines",
	} {
		if !strings.Contains(page, "\n"+name+" ") || strings.Contains(page, "\n"+name+" 0\n") {
			t.Errorf("%s is missing, or 0", name)
		}
	}
}

// An inbox is a webhook that keeps what it accepts.
type inbox struct {
	*project
	url string

	mutex         sync.Mutex
	refusals      []int // the statuses of its next replies
	events, texts []string
	paths, tokens []string
}

func newInbox(p *project, refusals ...int) *inbox {
	in := &inbox{project: p, refusals: refusals}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		in.mutex.Lock()
		defer in.mutex.Unlock()
		in.paths, in.tokens = append(in.paths, r.URL.Path), append(in.tokens, r.Header.Get("Authorization"))
		if len(in.refusals) > 0 {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(in.refusals[0])
			in.refusals = in.refusals[1:]
			return
		}
		var call struct {
			Text   string
			Events []struct{ State, Condition, Name string }
		}
		if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &call) != nil || r.Header.Get("Content-Type") != "application/json" {
			p.Errorf("this is not JSON: %s", body)
		}
		in.texts = append(in.texts, call.Text)
		for _, e := range call.Events {
			in.events = append(in.events, e.State+" "+e.Condition+" "+e.Name)
		}
	}))
	p.Cleanup(server.Close)
	in.url = server.URL + "/hook/s3cr3t"
	return in
}

// gets waits for just these events, in any order, and forgets them.
func (in *inbox) gets(want ...string) {
	in.Helper()
	in.eventually(func() error {
		in.mutex.Lock()
		defer in.mutex.Unlock()
		if !slices.Equal(slices.Sorted(slices.Values(in.events)), slices.Sorted(slices.Values(want))) {
			return fmt.Errorf("got the events %q, want %q", in.events, want)
		}
		in.events = nil
		return nil
	})
}

func (in *inbox) alert(lines ...string) string {
	return block("alert", "ops", append(lines, fmt.Sprintf("url = %q", in.url), `wait = "100ms"`)...)
}

func TestAlertsFireOnceAndClear(t *testing.T) {
	p := newProject(t)
	in := newInbox(p)
	pipeline := func(n string) {
		p.config(pushedEvents, source("drops", `schedule = "@every 1s"`), warehouse, files, in.alert(`behind_after = "1s"`),
			output("events", "source.events", "id = integer; n = integer", field("n", n)),
			output("blocked", "source.events", "id = integer", toFiles))
	}
	pipeline("source.n")
	p.write("out", "a file where a folder should be")
	d := p.serve()
	d.http(200, "POST /v1/sources/events/records", `{"id":1,"n":"x"}`)
	in.gets("firing source_failed drops", "firing output_failed blocked", "firing output_behind blocked", "firing records_errored events")

	// Neither a deploy nor a restart repeats them or clears them: the next event is a new one.
	p.write("more.hcl", "# a change\n")
	p.reprise(0, "deploy")
	p.equal(d.stop(syscall.SIGTERM), 0)
	d = p.serve("--drain", "1s")
	d.http(200, "POST /v1/sources/events/records", `{"n":1}`)
	in.gets("firing records_rejected events")

	p.remove("out")
	p.drop("drops", `{"id":1}`)
	pipeline("IFERROR(INT(source.n))")
	p.reprise(0, "deploy", "--replay")
	_, err := d.api.DiscardRejected(t.Context(), &pb.SourceRequest{Source: "events"})
	p.must(err)
	in.gets("resolved source_failed drops", "resolved output_failed blocked", "resolved output_behind blocked",
		"resolved records_errored events", "resolved records_rejected events")
}

func TestAlertOnAStaleSourceIsRetriedAndNotRedirected(t *testing.T) {
	p := newProject(t)
	in := newInbox(p, http.StatusTemporaryRedirect, http.StatusServiceUnavailable)
	p.env = []string{"HOOK_TOKEN=t0k3n"}
	p.config(pushedEvents, block("source", "other", `identity = ["source.id"]`), in.alert(`watch = [source.events]`, `on = ["source_stale"]`,
		`stale_after = "3s"`, `headers = { Authorization = "Bearer ${env("HOOK_TOKEN")}" }`))
	d := p.serve()
	in.gets("firing source_stale events")
	in.mutex.Lock()
	p.equal(in.paths, slices.Repeat([]string{"/hook/s3cr3t"}, 3))
	p.equal(in.tokens, slices.Repeat([]string{"Bearer t0k3n"}, 3))
	p.equal(in.texts, []string{"[Reprise, firing] The source events has collected nothing new for over 3s."})
	in.mutex.Unlock()
	d.metricsBecome(`reprise_alert_failures_total{alert="ops"} 2` + "\n")
	p.contains(d.log(), "redirects are not followed", "503")

	d.http(200, "POST /v1/sources/events/records", `{"id":1}`)
	in.gets("resolved source_stale events")

	viewer := d.as("viewer")
	shown := viewer.http(200, "GET /v1/revisions/1", "")
	p.contains(shown, `stale_after = \"3s\"`)
	for _, secret := range []string{"s3cr3t", "t0k3n"} {
		if strings.Contains(shown+d.log(), secret) {
			t.Errorf("%s is shown", secret)
		}
	}
	draft, err := json.Marshal(map[string]any{"draft": map[string]any{"files": map[string]string{
		"main.hcl": strings.Replace(p.read("main.hcl"), "/hook/s3cr3t", "/other", 1),
	}}})
	p.must(err)
	p.contains(d.as("editor").http(403, "POST /v1/deploy", string(draft)), "alert.ops")
}

func TestAnAlertThatWatchesOneSourceTellsOfAFullDisk(t *testing.T) {
	p := newProject(t)
	in := newInbox(p)
	p.config(pushedEvents, in.alert(`watch = [source.events]`))
	p.serve("--disk-reserve", "1EiB")
	in.gets("firing disk_full of the store")
}

func TestBadAlertsAreExplainedWithoutTheirSecrets(t *testing.T) {
	p := newProject(t)
	for lines, says := range map[string]string{
		`url = "ftp://example.com/s3cr3t"`:   "Bad URL",
		`url = env("NO_SUCH_HOOK")`:          "is not set",
		`url = const.hook`:                   "Secret in a constant",
		`url = s3cr3t`:                       "Put text in quotes",
		`ulr = "https://example.com/s3cr3t"`: "Did you mean url?",
		`url = "https://example.com"; headers = { "A B" = "s3cr3t" }`:        "Bad headers",
		`url = "https://example.com/s3cr3t"; on = ["source_faild"]`:          "Did you mean source_failed?",
		`url = "https://example.com/s3cr3t"; on = "source_failed"`:           "Not a list",
		`url = "https://example.com/s3cr3t"; watch = [source.event]`:         "Did you mean",
		`url = "https://example.com/s3cr3t"; stale_after = "a day or maybe"`: "Bad duration",
	} {
		p.config(pushedEvents, `constants { hook = "https://example.com" }`, block("alert", "ops", strings.Split(lines, "; ")...))
		said := p.reprise(2, "validate").stderr
		if p.contains(said, says); strings.Contains(said, "s3cr3t") {
			t.Errorf("the secret is shown:\n%s", said)
		}
	}
}

func TestHealthAsksTheDaemon(t *testing.T) {
	p := newProject(t, pushedEvents)
	p.refuses(1, "health", "no daemon answers")
	d := p.serve()
	p.equal(p.reprise(0, "health").stdout, "ok\n")
	d.stop(syscall.SIGKILL)
	p.refuses(1, "health", "no daemon answers")
}
