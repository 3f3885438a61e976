package sdk

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"google.golang.org/grpc/metadata"

	pluginv1 "github.com/reprise-data/reprise/proto/reprise/plugin/v1"
)

// MaxSecretBytes is the size of the largest secret that a source can save.
const MaxSecretBytes = 64 << 10

type (
	warningsKey struct{}
	secretsKey  struct{}
)

// A vault keeps a source's secrets: it is the daemon, or a test's map.
type vault interface {
	load(name string) (string, bool)
	save(name, value string) error
}

// Warn tells the user something that is no failure. The context is that of a
// Check, Read or Follow. The daemon shows each text once, with secrets masked.
func Warn(ctx context.Context, format string, args ...any) {
	tell(ctx, Warning{Text: fmt.Sprintf(format, args...)})
}

// Missed is Warn for a read that may have left records out, as when a missing
// right hides some. A snapshot deletes nothing after such a read.
func Missed(ctx context.Context, format string, args ...any) {
	tell(ctx, Warning{Text: fmt.Sprintf(format, args...), Missed: true})
}

// Warning is a call of Warn or Missed, as a test hears it.
type Warning struct {
	Text   string
	Missed bool
}

func tell(ctx context.Context, warning Warning) {
	if warn, ok := ctx.Value(warningsKey{}).(func(Warning)); ok {
		warn(warning)
	}
}

// IsSnapshot reports whether the daemon will delete the records that this Read
// does not send. A source may then take more care than it could always afford.
func IsSnapshot(ctx context.Context) bool {
	return len(metadata.ValueFromIncomingContext(ctx, pluginv1.SnapshotKey)) > 0
}

// LoadSecret returns what this source last saved under a name. The context is
// that of a Check, Read or Follow. A check can run during a read, so load a
// secret just before each use.
func LoadSecret(ctx context.Context, name string) (string, bool) {
	if v, ok := ctx.Value(secretsKey{}).(vault); ok {
		return v.load(name)
	}
	return "", false
}

// SaveSecret keeps state that a source must neither lose nor show, such as a
// rotated refresh token. It returns once the daemon has it durably, and works
// even if ctx has just been cancelled. Secrets outlive a reset of the
// checkpoint and a change of settings, and are masked in all that the plugin says.
func SaveSecret(ctx context.Context, name, value string) error {
	v, ok := ctx.Value(secretsKey{}).(vault)
	switch {
	case !ok:
		return errors.New("a secret can be saved only with the context of a Check, Read or Follow; a test makes one with sdk.WithSecrets")
	case len(name)+len(value) > MaxSecretBytes:
		return fmt.Errorf("a secret has %d bytes with its name, over the limit of %d KiB", len(name)+len(value), MaxSecretBytes>>10)
	}
	return v.save(name, value)
}

// WithWarnings returns a context whose warnings go to warn, one at a time. It
// is for tests that run a connector in their own process.
func WithWarnings(ctx context.Context, warn func(Warning)) context.Context {
	var mu sync.Mutex
	return context.WithValue(ctx, warningsKey{}, func(warning Warning) {
		mu.Lock()
		defer mu.Unlock()
		warn(warning)
	})
}

// WithSnapshot returns a context for which IsSnapshot holds. It is for tests that
// run a connector in their own process.
func WithSnapshot(ctx context.Context) context.Context {
	return metadata.NewIncomingContext(ctx, metadata.Pairs(pluginv1.SnapshotKey, "true"))
}

// WithSecrets returns a context whose secrets are loaded from a map and saved
// in it. It is for tests that run a connector in their own process.
func WithSecrets(ctx context.Context, secrets map[string]string) context.Context {
	return context.WithValue(ctx, secretsKey{}, &mapVault{secrets: secrets})
}

type mapVault struct {
	mu      sync.Mutex
	secrets map[string]string
}

func (v *mapVault) load(name string) (string, bool) {
	v.mu.Lock()
	defer v.mu.Unlock()
	value, ok := v.secrets[name]
	return value, ok
}

func (v *mapVault) save(name, value string) error {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.secrets[name] = value
	return nil
}
