// Package singer is the source that runs a Singer tap, and reads one of its streams.
package singer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

// Settings is the source's config block.
type Settings struct {
	Command []string          `setting:"command,required" doc:"The tap and its own arguments. No shell is involved."`
	Stream  string            `setting:"stream,required" doc:"The stream to read."`
	Config  string            `setting:"tap_config,secret" doc:"The tap's config, as JSON text."`
	Secrets map[string]string `setting:"secrets,secret" doc:"Text values that are added to the tap's config."`
	Env     map[string]string `setting:"env,secret" doc:"Environment variables for the tap."`
	Timeout time.Duration     `setting:"timeout" default:"30m" doc:"How long the tap may print nothing."`

	Fields            []string `setting:"fields" doc:"The fields to select. By default, all that the tap does not advise against."`
	ReplicationMethod string   `setting:"replication_method" oneof:"FULL_TABLE,INCREMENTAL,LOG_BASED" doc:"For taps that leave the choice open."`
	ReplicationKey    string   `setting:"replication_key" doc:"The field by which to read incrementally, for taps that leave the choice open."`
	Catalog           string   `setting:"catalog" doc:"A catalog, as JSON text, to pass as it is instead of discovering one."`
	CatalogFlag       string   `setting:"catalog_flag" default:"catalog" oneof:"catalog,properties,none" doc:"The flag by which the tap takes its catalog, or none if it has no discovery."`
}

type source struct {
	Settings
	config  object
	catalog object // nil unless the user has given one
}

// New makes the source. The program must call [GuardIfAsked] when it starts.
func New(settings Settings) (sdk.Source, error) {
	s := &source{Settings: settings, config: object{}}
	var problems []error
	if s.Config != "" {
		if err := decodeObject([]byte(s.Config), &s.config); err != nil {
			problems = append(problems, sdk.Blame("tap_config", `must be a JSON object, such as file("tap.json"): %v`, err))
		}
	}
	for name, secret := range s.Secrets {
		s.config[name] = secret
	}
	if s.Catalog != "" {
		if err := decodeObject([]byte(s.Catalog), &s.catalog); err != nil {
			problems = append(problems, sdk.Blame("catalog", `must be a JSON object, such as file("catalog.json"): %v`, err))
		}
	}
	if s.Catalog != "" && s.CatalogFlag == "none" {
		problems = append(problems, sdk.Blame("catalog", `cannot be passed if catalog_flag is "none"`))
	}
	for name, set := range map[string]bool{"fields": len(s.Fields) > 0, "replication_method": s.ReplicationMethod != "", "replication_key": s.ReplicationKey != ""} {
		if set && !s.discovers() {
			problems = append(problems, sdk.Blame(name, `applies only to a discovered catalog, so not with catalog or with catalog_flag = "none"`))
		}
	}
	if s.Timeout == 0 {
		problems = append(problems, sdk.Blame("timeout", "must be more than zero"))
	}
	return s, errors.Join(problems...)
}

func (s *source) discovers() bool { return s.Catalog == "" && s.CatalogFlag != "none" }

// Check runs discovery, which is the only test that the specification offers.
func (s *source) Check(ctx context.Context) error {
	return s.withTap(ctx, func(t *tap) error {
		if !s.discovers() {
			sdk.Warn(ctx, "The tap was found but not run, as there is no catalog to discover.")
		}
		_, _, err := s.choose(ctx, t)
		return err
	})
}

// checkpoint is the tap's last state, and a hash of the settings that it was reached with.
type checkpoint struct {
	Subject string          `json:"subject"`
	State   json.RawMessage `json:"state,omitempty"`
}

// subject hashes the settings that may decide which records a state covers, as
// an account or a start date does.
func (s *source) subject() string {
	var config object
	_ = decodeObject([]byte(s.Config), &config) // New has checked it, if there is one
	return poll.Fingerprint(s.Stream, config, s.Fields, s.ReplicationMethod, s.ReplicationKey, s.catalog)
}

func (s *source) Read(ctx context.Context, stored []byte, out sdk.Collector) error {
	var from checkpoint
	if len(stored) > 0 {
		if err := json.Unmarshal(stored, &from); err != nil {
			return fmt.Errorf("the checkpoint is damaged; `reprise source checkpoint SOURCE --reset` has everything read again: %w", err)
		}
	}
	return s.withTap(ctx, func(t *tap) error {
		catalog, names, err := s.choose(ctx, t)
		if err != nil {
			return err
		}
		if catalog != nil {
			if err := t.pass(s.CatalogFlag, catalog); err != nil {
				return err
			}
		}
		r := newReader(t, out, names, s.subject())
		if r.confirmed = from.Subject == r.subject; r.confirmed && len(from.State) > 0 {
			r.state = from.State
			if err := t.pass("state", from.State); err != nil {
				return err
			}
		}
		return r.run(ctx)
	})
}
