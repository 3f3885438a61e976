package bigquery

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"cloud.google.com/go/auth"
	"cloud.google.com/go/auth/credentials"
	"cloud.google.com/go/auth/httptransport"
	bq "cloud.google.com/go/bigquery"
	"google.golang.org/api/option"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/sqlwriter"
)

// patience bounds each call, which the clients would retry for as long as its context lasts.
const patience = 25 * time.Second

// call makes one call to BigQuery, and sorts its error.
func call[T any](ctx context.Context, do func(context.Context) (T, error)) (T, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	result, err := do(ctx)
	return result, failure(err)
}

func (d *dialect) Connect(ctx context.Context) (sqlwriter.Session, error) {
	s, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// connect signs in afresh, so that neither a token that has been turned down
// nor a dead connection outlives the attempt that it failed.
func (d *dialect) connect(ctx context.Context) (_ *session, err error) {
	s := &session{dialect: d, transport: http.DefaultTransport.(*http.Transport).Clone()}
	defer func() {
		if err != nil {
			s.transport.CloseIdleConnections()
		}
	}()
	if s.credentials, err = signIn(ctx, d.settings, &http.Client{Transport: s.transport, Timeout: patience}); err != nil {
		return nil, err
	}
	signedIn := &http.Client{Transport: s.transport}
	if err := httptransport.AddAuthorizationMiddleware(signedIn, s.credentials); err != nil {
		return nil, err
	}
	s.client, err = bq.NewClient(ctx, d.settings.Project, option.WithHTTPClient(signedIn), option.WithEndpoint("https://"+d.settings.Endpoint+"/bigquery/v2/"))
	if err != nil {
		return nil, err
	}
	s.dataset = s.client.Dataset(d.settings.Dataset)
	dataset, err := call(ctx, s.dataset.Metadata)
	if hasCode(err, http.StatusNotFound) {
		return nil, sdk.Blame("dataset", "project %q has no dataset %q; create it", d.settings.Project, d.settings.Dataset)
	}
	if err != nil {
		return nil, err
	}
	if dataset.DefaultCollation != "" {
		// Each new table would inherit it, and could then be neither clustered nor keyed exactly.
		return nil, &sdk.SettingError{Setting: "dataset", Reason: fmt.Sprintf(
			"has the default collation %q, under which two records could share a key; use a dataset that has none", dataset.DefaultCollation)}
	}
	s.client.Location = dataset.Location // a job is found only where it ran
	return s, nil
}

func signIn(ctx context.Context, settings Settings, client *http.Client) (signedIn *auth.Credentials, err error) {
	options, setting := &credentials.DetectOptions{Scopes: []string{bq.Scope}, Client: client}, "credentials"
	if settings.Auth == "default" {
		// Only this asks the machine's metadata address.
		setting = "auth"
		signedIn, err = credentials.DetectDefault(options)
	} else {
		signedIn, err = credentials.NewCredentialsFromJSON(credentials.ServiceAccount, []byte(settings.Credentials), options)
	}
	if err == nil {
		_, err = call(ctx, signedIn.Token)
	}
	if err != nil && !sdk.IsRetryable(err) && ctx.Err() == nil {
		return nil, &sdk.SettingError{Setting: setting, Reason: "cannot sign in to Google Cloud: " + err.Error()}
	}
	return signedIn, err
}
