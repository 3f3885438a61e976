package poll

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/reprise-data/reprise/sdk"
)

// Fingerprint stands for the settings that decide which records a read gives.
func Fingerprint(settings ...any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%#v", settings))
	return hex.EncodeToString(sum[:12])
}

// Progress keeps a read's state, a struct that JSON can hold, as its checkpoint.
type Progress[S any] struct {
	Settings string `json:"settings"`
	// State must never be ahead of the records that have been sent.
	State S `json:"state"`

	out    sdk.Collector
	stored []byte
	marked bool
}

// Resume returns the state in a checkpoint. If that was made with other
// settings, or there is none, the state is empty and the read starts over.
func Resume[S any](checkpoint []byte, fingerprint string, out sdk.Collector) *Progress[S] {
	p := &Progress[S]{}
	if json.Unmarshal(checkpoint, p) != nil || p.Settings != fingerprint {
		p = &Progress[S]{Settings: fingerprint}
	}
	p.out, p.stored = out, p.encode()
	return p
}

func (p *Progress[S]) encode() []byte {
	checkpoint, err := json.Marshal(p)
	if err != nil {
		return nil // no checkpoint: the next read starts over, and loses nothing
	}
	return checkpoint
}

// Mark offers the state as a point to resume from.
func (p *Progress[S]) Mark() error {
	p.marked = true
	return p.out.Mark(p.encode)
}

// End commits, unless nothing has happened, and returns the read's error. So a
// failure keeps the pages before it.
func (p *Progress[S]) End(ctx context.Context, err error) error {
	checkpoint := p.encode()
	if ctx.Err() != nil || !p.marked && (err != nil || bytes.Equal(checkpoint, p.stored)) {
		return err
	}
	return errors.Join(err, p.out.Commit(checkpoint))
}

// Stale reports whether err, from the first request of a resumed read, may mean
// that the API has forgotten the page. The pass should then begin again.
func Stale(err error) bool {
	_, waiting := errors.AsType[*WaitError](err)
	_, blamed := errors.AsType[*sdk.SettingError](err)
	status := Status(err)
	return err != nil && !sdk.IsRetryable(err) && !waiting && !blamed && status != http.StatusUnauthorized && status != http.StatusForbidden
}
