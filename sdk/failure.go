package sdk

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	pluginv1 "github.com/reprise-data/reprise/proto/reprise/plugin/v1"
)

// failure is err as the protocol carries it.
func failure(err error) *pluginv1.Failure {
	if err == nil {
		return nil
	}
	f := &pluginv1.Failure{
		Message:     validText(err.Error()),
		Retryable:   IsRetryable(err),
		Fenced:      errors.Is(err, ErrFenced),
		BadSettings: badSettings(err),
	}
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		for _, row := range refused.Rows {
			f.RefusedRows = append(f.RefusedRows,
				&pluginv1.RefusedRow{Row: row.Row, Column: validText(row.Column), Reason: validText(row.Reason)})
		}
	}
	return f
}

// badSettings finds every SettingError in err, where errors.As finds the first.
func badSettings(err error) (found []*pluginv1.BadSetting) {
	switch err := err.(type) { //nolint:errorlint // this is the walk through the wrapped errors
	case *SettingError:
		found = append(found, &pluginv1.BadSetting{Name: validText(err.Setting), Reason: validText(err.Reason)})
	case interface{ Unwrap() error }:
		found = badSettings(err.Unwrap())
	case interface{ Unwrap() []error }:
		for _, cause := range err.Unwrap() {
			found = append(found, badSettings(cause)...)
		}
	}
	return found
}

// validText spells bytes that are not UTF-8, which protobuf refuses, as \xNN.
// Unlike a replacement character, that keeps two file names apart.
func validText(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var valid strings.Builder
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&valid, `\x%02x`, text[0])
		} else {
			valid.WriteRune(r)
		}
		text = text[size:]
	}
	return valid.String()
}
