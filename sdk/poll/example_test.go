package poll_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
	"github.com/reprise-data/reprise/sdk/sdktest"
)

type settings struct {
	URL   string `setting:"url,required" doc:"The address of the first page."`
	Token string `setting:"token,required,secret" doc:"The API's token."`
	poll.Limits
}

type tickets struct{ client *poll.Client }

func newTickets(s settings) (sdk.Source, error) {
	home, err := poll.Address("url", s.URL)
	client := &poll.Client{Limits: s.Limits, Home: home, Header: http.Header{"Authorization": {"Bearer " + s.Token}}, Secrets: []string{s.Token}}
	return tickets{client}, errors.Join(err, s.Validate())
}

func (t tickets) Check(ctx context.Context) error {
	_, err := t.client.Do(ctx, poll.Request{URL: t.client.Home})
	return err
}

// state is the checkpoint: the token of the page that comes next.
type state struct{ Next string }

func (t tickets) Read(ctx context.Context, checkpoint []byte, out sdk.Collector) error {
	progress := poll.Resume[state](checkpoint, poll.Fingerprint(t.client.Home.String()), out)
	return progress.End(ctx, t.readPages(ctx, progress, out))
}

func (t tickets) readPages(ctx context.Context, progress *poll.Progress[state], out sdk.Collector) error {
	var trail poll.Trail
	for {
		sent := progress.State.Next
		reply, err := t.client.Do(ctx, poll.Request{URL: poll.WithParam(t.client.Home, "after", sent)})
		if err != nil {
			return err
		}
		list := reply.Body.Find("tickets")
		if list.Kind() != '[' {
			return errors.New("the reply has no list of tickets")
		}
		for _, ticket := range list.Parts() {
			if err := out.Record(sdk.Place{Origin: "tickets"}, ticket.Raw); err != nil {
				return err
			}
		}
		progress.State.Next = reply.Body.Find("next").Text()
		if err := progress.Mark(); err != nil || progress.State.Next == "" {
			return err
		}
		if err := trail.Step(sent, progress.State.Next, len(list.Parts())); err != nil {
			return err
		}
	}
}

// A source that reads every page of an API, and after a kill goes on from the last
// that was stored. Its plugin would pass sdk.NewSource(newTickets) to sdk.Serve.
func Example() {
	pages := map[string]string{"": `{"tickets": [{"id": 1}], "next": "b"}`, "b": `{"tickets": [{"id": 2}], "next": null}`}
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, pages[r.FormValue("after")]) }))
	defer api.Close()

	source, err := sdk.NewSource(newTickets).New(fmt.Appendf(nil, `{"url": %q, "token": "hush"}`, api.URL))
	if err != nil {
		panic(err)
	}
	fmt.Println(source.Read(context.Background(), nil, &sdktest.Collector{Sent: func(item sdktest.Item) error {
		fmt.Println(item.Text)
		return nil
	}}))
	// Output:
	// {"id": 1}
	// {"id": 2}
	// <nil>
}
