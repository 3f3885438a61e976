package snowflake

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strings"

	sf "github.com/snowflakedb/gosnowflake"

	"github.com/reprise-data/reprise/sdk"
)

// Snowflake's error numbers.
const (
	alreadyExists          = 2002
	doesNotExist           = 2003 // or the role cannot see it
	insufficientPrivileges = 3001
)

// passing lists the errors that may not recur in a new session. Their SQL states
// are no guide: that of a spent quota is also that of a bad value.
var passing = map[int]bool{
	603:           true, // an internal error
	604:           true, // the statement was cancelled
	606:           true, // no warehouse is running
	625:           true, // a lock was not released in time
	630:           true, // the statement ran out of time
	alreadyExists: true, // another writer made the table first
	90073:         true, // a resource monitor's quota is spent
	390111:        true, // the session is gone
	390112:        true, // the session has expired
	390114:        true, // the session can no longer be renewed

	sf.ErrCodeServiceUnavailable: true,
	sf.ErrFailedToPostQuery:      true,
	sf.ErrFailedToRenewSession:   true,
	sf.ErrFailedToGetChunk:       true,
	sf.ErrFailedToUploadToStage:  true,
}

// code returns the number of an error of Snowflake's or the driver's, or else 0.
func code(err error) int {
	if failure, ok := errors.AsType[*sf.SnowflakeError](err); ok {
		return failure.Number
	}
	return 0
}

// sorted marks an error of the driver as retryable if it may pass.
func sorted(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, numbered := errors.AsType[*sf.SnowflakeError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		return fmt.Errorf("the certificate is not trusted; check the settings account and url: %w", err)
	case !numbered: // the network, or HTTP status 408, 429 or 5xx
		return sdk.Retryable(fmt.Errorf("no answer from Snowflake: %w", err))
	case passing[failure.Number], failure.SQLState == "XX000":
		return sdk.Retryable(err)
	}
	return err
}

// refusedSignIn blames a setting for a sign-in that failed, if one is to blame.
func (d *dialect) refusedSignIn(err error) error {
	switch code(err) {
	case sf.ErrRoleNotExist, 390186:
		return sdk.Blame("role", "the role does not exist, or is not granted to user %s: %v", d.config.User, err)
	case sf.ErrObjectNotExistOrAuthorized:
		for setting, name := range map[string]string{
			"warehouse": d.config.Warehouse, "database": d.config.Database, "schema": d.config.Database + "." + d.config.Schema,
		} {
			if strings.Contains(err.Error(), "requested "+setting) {
				return sdk.Blame(setting, "it does not exist, or the role needs the right USAGE ON %s %s: %v", strings.ToUpper(setting), name, err)
			}
		}
	case 390100, 390144, 390303, 390318, 394400: // a credential is wrong or has expired
		return sdk.Blame(d.credential, "Snowflake does not accept it for user %s of account %s: %v", d.config.User, d.config.Account, err)
	case sf.ErrCodeFailedToConnect, sf.ErrFailedToAuth: // HTTP status 4xx
		return sdk.Blame("account", "no such account answers at its address: %v", err)
	}
	return fmt.Errorf("signing in: %w", err)
}
