package sqlreader

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/reprise-data/reprise/sdk"
)

// Server is the settings that say how to reach a database server. A plugin
// embeds it, and adds a port with its own default.
type Server struct {
	Host           string        `setting:"host,required" doc:"The server's name or address, or the path of its Unix socket."`
	Database       string        `setting:"database,required" doc:"The database."`
	User           string        `setting:"user,required" doc:"The user to sign in as."`
	Password       string        `setting:"password,secret" doc:"The user's password."`
	TLS            string        `setting:"tls" default:"auto" oneof:"auto,verify,unverified,off" doc:"Whether to encrypt, and to verify the server's certificate. auto is verify, or off for this machine."`
	TLSCA          string        `setting:"tls_ca" doc:"The PEM text of the certificates to trust, in place of the system's."`
	TLSServerName  string        `setting:"tls_server_name" doc:"The name in the server's certificate, if it is not host."`
	TLSCert        string        `setting:"tls_cert" doc:"The PEM text of a client certificate."`
	TLSKey         string        `setting:"tls_key,secret" doc:"The PEM text of the client certificate's key."`
	ConnectTimeout time.Duration `setting:"connect_timeout" default:"10s" doc:"How long to wait for a connection."`
}

// IsSocket reports whether Host is a path.
func (s Server) IsSocket() bool { return strings.HasPrefix(s.Host, "/") }

// Prepare checks the settings, and returns the TLS to use: nil for none.
func (s Server) Prepare(port int) (*tls.Config, error) {
	var problems []error
	blame := func(setting, reason string) {
		problems = append(problems, &sdk.SettingError{Setting: setting, Reason: reason})
	}
	address := net.ParseIP(s.Host)
	if !s.IsSocket() && address == nil && strings.ContainsAny(s.Host, ":/@, ") {
		// Not quoted, since a URL may hold a password.
		blame("host", `must be only a name or an address, such as "db.example.com"; port, database and user are settings of their own`)
	}
	if port < 1 || port > 65535 {
		blame("port", "must be from 1 to 65535")
	}
	if s.ConnectTimeout <= 0 {
		blame("connect_timeout", "must be more than 0")
	}
	config, err := sdk.TLSConfig(s.TLSCA, s.TLSCert, s.TLSKey)
	config.ServerName, config.InsecureSkipVerify = cmp.Or(s.TLSServerName, s.Host), s.TLS == "unverified"
	local := s.IsSocket() || address.IsLoopback() || strings.EqualFold(s.Host, "localhost")
	if s.TLS == "off" || s.TLS == "auto" && local && s.TLSCA+s.TLSServerName+s.TLSCert == "" {
		config = nil
	}
	return config, errors.Join(append(problems, err)...)
}

// ErrNoTLS is the failure to connect to a server that does not offer TLS.
var ErrNoTLS error = &sdk.SettingError{
	Setting: "tls", Reason: `the server does not offer TLS; turn it on there, or set tls = "off" to send everything unencrypted`,
}

// Unreached sorts a failure to connect that the server did not itself report.
func Unreached(err error) error {
	if bad, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		if _, misnamed := errors.AsType[x509.HostnameError](err); misnamed {
			return sdk.Blame("tls_server_name", "must be a name in the server's certificate: %v", bad.Err)
		}
		return &sdk.SettingError{Setting: "tls_ca", Reason: fmt.Sprintf(
			`the server's certificate is not trusted (%v); give the certificate of its issuer, as tls_ca = file("ca.pem")`, bad.Err)}
	}
	return sdk.Retryable(fmt.Errorf("cannot reach the server; check host and port, and that it is running: %w", err))
}
