package mapping

import (
	"errors"
	"fmt"

	"github.com/reprise-data/reprise/daemon/internal/expr"
)

// This file says at which field a record failed.

// A FieldError is a record's error, with the field at which it arose.
type FieldError struct {
	Model string // empty for a column, or a source's own expression
	Field string
	Err   error
}

func (e *FieldError) Unwrap() error { return e.Err }

func (e *FieldError) Error() string {
	if e.Model != "" {
		return fmt.Sprintf("%s.%s: %v", e.Model, e.Field, e.Err)
	}
	if e.Field == "" {
		return e.Err.Error()
	}
	return fmt.Sprintf("%s: %v", e.Field, e.Err)
}

// Cause returns the field at which a record's error first arose.
func Cause(err error) *FieldError {
	if cause, found := errors.AsType[*FieldError](err); found {
		return cause
	}
	return &FieldError{Err: err}
}

// blame names a field in an error, unless one further upstream is at fault.
func blame(model, field string, err error) error {
	if _, named := errors.AsType[*FieldError](err); err == nil || named || expr.Aborts(err) {
		return err
	}
	return &FieldError{Model: model, Field: field, Err: err}
}
