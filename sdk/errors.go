package sdk

import (
	"errors"
	"fmt"
)

// ErrFenced is returned by a Writer whose table has been opened again since.
var ErrFenced = errors.New("another writer has opened this table")

// RetryableError is a failure that may pass. All other errors are fatal.
type RetryableError struct{ Err error }

func (e *RetryableError) Error() string { return e.Err.Error() }
func (e *RetryableError) Unwrap() error { return e.Err }

// Retryable marks err as a failure after which the daemon tries again. It leaves nil as it is.
func Retryable(err error) error {
	if err == nil {
		return nil
	}
	return &RetryableError{Err: err}
}

// IsRetryable reports whether err, or an error that it wraps, is marked by Retryable.
func IsRetryable(err error) bool {
	_, ok := errors.AsType[*RetryableError](err)
	return ok
}

// SettingError blames one setting, so that the daemon can point at its line.
type SettingError struct {
	Setting string
	Reason  string
}

func (e *SettingError) Error() string { return fmt.Sprintf("setting %q: %s", e.Setting, e.Reason) }

// Blame returns a *SettingError.
func Blame(setting, format string, args ...any) error {
	return &SettingError{Setting: setting, Reason: fmt.Sprintf(format, args...)}
}

// RefusedError names the rows of a commit that the destination cannot hold. The
// daemon lists their records as errored and sends the rest again.
type RefusedError struct{ Rows []RefusedRow }

// RefusedRow is a row that a destination cannot hold.
type RefusedRow struct {
	Row    int64 // from 0, counted over all batches of the commit
	Column string
	Reason string
}

func (e *RefusedError) Error() string {
	return fmt.Sprintf("the destination cannot hold %d of the rows", len(e.Rows))
}
