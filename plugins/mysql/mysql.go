// Package mysql is the source that reads tables and queries from MySQL and MariaDB.
package mysql

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"

	client "github.com/go-sql-driver/mysql"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/sqlreader"
)

// Settings is the config block of a mysql source.
type Settings struct {
	sqlreader.Server
	Port int `setting:"port" default:"3306" doc:"The server's port."`
	sqlreader.Settings
}

// New returns the source for these settings. It contacts nothing.
func New(settings Settings) (sdk.Source, error) {
	config := client.NewConfig()
	config.Net, config.Addr = "tcp", net.JoinHostPort(settings.Host, strconv.Itoa(settings.Port))
	if settings.IsSocket() {
		config.Net, config.Addr = "unix", settings.Host
	}
	config.DBName, config.User, config.Passwd = settings.Database, settings.User, settings.Password
	config.Timeout, config.Logger = settings.ConnectTimeout, new(client.NopLogger)
	var unreachable error
	config.TLS, unreachable = settings.Prepare(settings.Port)
	source, err := sqlreader.New(settings.Server, settings.Settings, dialect{config})
	return source, errors.Join(unreachable, err)
}

// dialect is the sqlreader.Dialect of one database.
type dialect struct{ config *client.Config }

func (dialect) Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

func (d dialect) Connect(ctx context.Context) (sqlreader.Session, error) {
	connector, err := client.NewConnector(d.config)
	if err != nil {
		return nil, err
	}
	// The driver's own timeout ends with the dial, before the server has spoken.
	ctx, cancel := context.WithTimeout(ctx, d.config.Timeout)
	defer cancel()
	opened, err := connector.Connect(ctx)
	if err != nil {
		return nil, connectFailure(err)
	}
	s := &session{conn: opened.(conn)}
	if err := s.begin(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// The server's error numbers that we tell apart.
const (
	tooManyConnections = 1040
	outOfResources     = 1041
	databaseDenied     = 1044
	accessDenied       = 1045
	unknownDatabase    = 1049
	shuttingDown       = 1053
	tableDenied        = 1142
	columnDenied       = 1143
	userConnections    = 1203
	lockWaitTimeout    = 1205
	deadlock           = 1213
	userLimit          = 1226
	rightDenied        = 1227
	interrupted        = 1317
	definitionChanged  = 1412
	connectionKilled   = 1927 // MariaDB's
	statementTimeout   = 1969 // MariaDB's
	executionTimeout   = 3024 // MySQL's
)

// failure marks the errors that may pass.
func failure(err error) error {
	if err == nil {
		return nil
	}
	said, ok := errors.AsType[*client.MySQLError](err)
	if !ok {
		return sdk.Retryable(fmt.Errorf("the connection to the server was lost: %w", err))
	}
	switch said.Number {
	case tableDenied, columnDenied:
		return fmt.Errorf("%w; the user needs the right SELECT on the table", err)
	case tooManyConnections, outOfResources, shuttingDown, userConnections, lockWaitTimeout, deadlock, userLimit,
		interrupted, definitionChanged, connectionKilled, statementTimeout, executionTimeout:
		return sdk.Retryable(err)
	}
	if string(said.SQLState[:2]) == "08" { // the connection
		return sdk.Retryable(err)
	}
	return err
}

func connectFailure(err error) error {
	said, reported := errors.AsType[*client.MySQLError](err)
	switch {
	case errors.Is(err, client.ErrNoTLS):
		return sqlreader.ErrNoTLS
	case errors.Is(err, client.ErrCleartextPassword), errors.Is(err, client.ErrOldPassword), errors.Is(err, client.ErrUnknownPlugin):
		return sdk.Blame("user", "signs in by a method that is not supported; use one with caching_sha2_password or mysql_native_password")
	case !reported:
		return sqlreader.Unreached(err)
	case said.Number == accessDenied:
		return &sdk.SettingError{Setting: "password", Reason: said.Message + "; check user and password"}
	case said.Number == unknownDatabase:
		return &sdk.SettingError{Setting: "database", Reason: said.Message}
	case said.Number == databaseDenied:
		return &sdk.SettingError{Setting: "database", Reason: said.Message + "; check its name, and that the user has the right SELECT on a table in it"}
	}
	return failure(err)
}

// conn is what the driver's connections can do. Going past database/sql spares
// a copy of each value, and a pool that one connection does not need.
type conn interface {
	driver.Conn
	driver.QueryerContext
	driver.ExecerContext
}
