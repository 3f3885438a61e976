package shopify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

// api sends GraphQL queries within Shopify's limits on their cost.
type api struct {
	client  *poll.Client
	version string
	bucket  bucket
	queries map[string]*usage
}

// usage is what has been learnt about one query.
type usage struct {
	first int     // the largest page that has not been refused
	cost  float64 // as requested
}

// bucket is the app's allowance at the last reply. It refills steadily.
type bucket struct {
	available, size, perSecond float64
	at                         time.Time
}

// wait is how long it takes until the bucket holds so many points.
func (b bucket) wait(cost float64) time.Duration {
	if b.perSecond <= 0 {
		return 0
	}
	return time.Duration((min(cost, b.size)-b.available)/b.perSecond*float64(time.Second)) - time.Since(b.at)
}

type variables struct {
	First  int    `json:"first,omitzero"`
	After  string `json:"after,omitzero"`
	Filter string `json:"filter,omitzero"`
	ID     string `json:"id,omitzero"`
}

type costError struct{ cost, limit float64 }

func (e *costError) Error() string {
	return fmt.Sprintf("a query costs %v points, over Shopify's limit of %v", e.cost, e.limit)
}

// ask sends a query, with a smaller page than v.First if that would cost too much.
// Shopify says that only running a query tells its cost, and a refusal is free.
func (a *api) ask(ctx context.Context, query string, v variables) (*poll.Reply, error) {
	use := a.queries[query]
	if use == nil {
		use = &usage{first: maxPageSize}
		a.queries[query] = use
	}
	for {
		v.First = min(v.First, use.first)
		body, err := json.Marshal(struct {
			Query     string    `json:"query"`
			Variables variables `json:"variables"`
		}{query, v})
		if err != nil {
			return nil, err
		}
		a.client.Pause(a.bucket.wait(use.cost))
		reply, err := a.client.Do(ctx, poll.Request{URL: a.client.Home, Body: body, Inspect: func(reply *poll.Reply) error {
			return a.inspect(ctx, reply, use)
		}})
		over, costly := errors.AsType[*costError](err)
		switch {
		case !costly:
			return reply, explain(err)
		case v.First <= 1:
			return nil, fmt.Errorf("%w, even for one record; ask for fewer extra_fields", err)
		}
		use.first, use.cost = max(1, min(v.First-1, int(float64(v.First)*over.limit/over.cost))), 0
	}
}

// inspect learns the cost from a reply, and finds its errors: GraphQL sends
// them with status 200, and often beside data that is incomplete.
func (a *api) inspect(ctx context.Context, reply *poll.Reply, use *usage) error {
	cost := reply.Body.Find("extensions.cost").Split()
	if status := cost.Find("throttleStatus").Split(); status.Raw != nil {
		use.cost = number(cost, "requestedQueryCost")
		a.bucket = bucket{number(status, "currentlyAvailable"), number(status, "maximumAvailable"), number(status, "restoreRate"), time.Now()}
	}
	if served := reply.Header.Get("X-Shopify-API-Version"); served != "" && served != a.version {
		sdk.Warn(ctx, "Shopify no longer has API version %s and answered with %s; set api_version to a current one", a.version, a.client.Quote([]byte(served)))
	}
	faults := reply.Body.Find("errors").Split()
	if !faults.Truthy() {
		if reply.Body.Find("data").Kind() != '{' {
			return fmt.Errorf("the reply from %s has no data; check shop and endpoint", reply.URL.Host)
		}
		return nil
	}
	fault := faults.Find("0").Split()
	said := []byte(fault.Find("message").Text())
	if len(said) == 0 {
		said = faults.Raw
	}
	err := fmt.Errorf("the query failed at Shopify: %s", a.client.Quote(said))
	switch fault.Find("extensions.code").Text() {
	case "MAX_COST_EXCEEDED":
		return &costError{max(1, number(fault, "extensions.cost")), number(fault, "extensions.maxCost")}
	case "THROTTLED":
		if a.bucket.size > 0 && use.cost > a.bucket.size {
			return &costError{use.cost, a.bucket.size} // no wait would help
		}
		a.client.Pause(a.bucket.wait(use.cost))
		return sdk.Retryable(err)
	case "INTERNAL_SERVER_ERROR":
		return sdk.Retryable(err)
	case "ACCESS_DENIED":
		return fmt.Errorf("%w (grant the app that access; if it is to protected customer data, personal_data = false does without)", err)
	}
	return err
}

func number(j poll.JSON, path string) float64 {
	n, _ := strconv.ParseFloat(j.Find(path).Text(), 64) // 0 if it is missing
	return n
}

func explain(err error) error {
	switch poll.Status(err) {
	case http.StatusNotFound:
		return sdk.Blame("shop", "%v; there is no such store, or the app is not installed in it", err)
	case http.StatusPaymentRequired:
		return fmt.Errorf("%w; the store is frozen until its bill is paid", err)
	case http.StatusLocked:
		return fmt.Errorf("%w; the store is locked, which Shopify's support can undo", err)
	}
	return err
}
