package snowflake

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"time"

	sf "github.com/snowflakedb/gosnowflake"

	"github.com/reprise-data/reprise/sdk"
)

// Settings is the config block of a snowflake destination.
type Settings struct {
	Account   string `setting:"account,required" doc:"The account identifier, such as myorg-myaccount."`
	User      string `setting:"user,required" doc:"The user's login name."`
	Role      string `setting:"role" doc:"The role to use, if not the user's default."`
	Warehouse string `setting:"warehouse,required" doc:"The warehouse that runs the statements."`
	Database  string `setting:"database,required" doc:"The database that holds the schema."`
	Schema    string `setting:"schema" default:"PUBLIC" doc:"The schema that holds the tables. It must exist."`

	PrivateKey string `setting:"private_key,secret" doc:"The user's RSA private key, as PKCS#8 text."`
	Passphrase string `setting:"private_key_passphrase,secret" doc:"The passphrase of an encrypted private key."`
	Token      string `setting:"token,secret" doc:"A programmatic access token, in place of a key."`
	OAuthToken string `setting:"oauth_token,secret" doc:"An OAuth access token, in place of a key."`

	URL  string `setting:"url" doc:"The account's address, if it is not the usual one."`
	OCSP bool   `setting:"ocsp" default:"true" doc:"Whether to ask OCSP hosts if a certificate has been revoked."`
}

var (
	accountPattern = regexp.MustCompile(`^\w[\w-]*(\.[\w-]+)*$`)
	plainName      = regexp.MustCompile(`^[A-Z_][A-Z0-9_$]*$`)
)

// config returns the driver's settings, or blames every bad one of ours.
func (s Settings) config() (sf.Config, error) {
	account, region, _ := strings.Cut(s.Account, ".")
	config := sf.Config{
		Account:   account,
		User:      s.User,
		Role:      signInName(s.Role),
		Warehouse: signInName(s.Warehouse),
		Database:  signInName(s.Database),
		Schema:    signInName(s.Schema),

		Application:       "Reprise",
		DisableTelemetry:  true,
		DisableOCSPChecks: !s.OCSP,
		// Zero would mean seven. An INSERT sent again might run twice in one
		// transaction; the daemon's retry starts from the state row instead.
		MaxRetryCount: -1,
		// These bound one request. A long statement is polled with many.
		ClientTimeout:       3 * time.Minute,
		JWTClientTimeout:    time.Minute,
		CloudStorageTimeout: 15 * time.Minute,
	}
	var problems []error
	if !accountPattern.MatchString(s.Account) || strings.Contains(strings.ToLower(s.Account), "snowflakecomputing") {
		problems = append(problems, sdk.Blame("account", `must be an account identifier, such as "myorg-myaccount" or "xy12345.eu-west-1", and not an address`))
	}
	if s.URL == "" {
		config.Region = region
	} else {
		problems = append(problems, setAddress(&config, s.URL))
	}
	return config, errors.Join(append(problems, s.setCredential(&config))...)
}

// sessionParameters pins what an account's own defaults could change. The driver
// writes to the map, so each session needs its own.
func sessionParameters() map[string]*string {
	return map[string]*string{
		"TIMEZONE":   new("UTC"),
		"AUTOCOMMIT": new("TRUE"),
		// Otherwise a failed statement leaves a transaction that can commit.
		"TRANSACTION_ABORT_ON_ERROR": new("TRUE"),
		// The locks of a writer that crashed last five minutes.
		"LOCK_TIMEOUT": new("330"),
	}
}

func setAddress(config *sf.Config, text string) error {
	address, err := url.Parse(text)
	if err != nil || address.Hostname() == "" || address.User != nil || strings.Trim(address.Path, "/") != "" {
		return sdk.Blame("url", `must be an address with no path, such as "https://myorg-myaccount.privatelink.snowflakecomputing.com"`)
	}
	port := "443"
	if address.Scheme == "http" && net.ParseIP(address.Hostname()).IsLoopback() {
		port = "80"
	} else if address.Scheme != "https" {
		return sdk.Blame("url", "must begin with https://")
	}
	config.Protocol, config.Host = address.Scheme, strings.TrimSuffix(address.Host, ":"+address.Port())
	if config.Port, err = strconv.Atoi(cmp.Or(address.Port(), port)); err != nil {
		return sdk.Blame("url", "has a port that is too large")
	}
	return nil
}

func (s Settings) setCredential(config *sf.Config) (err error) {
	switch {
	case s.Passphrase != "" && s.PrivateKey == "":
		return sdk.Blame("private_key_passphrase", "needs a private_key")
	case s.PrivateKey != "" && s.Token+s.OAuthToken != "", s.Token != "" && s.OAuthToken != "":
		return sdk.Blame(s.credential(), "give only one of private_key, token and oauth_token")
	case s.Token != "":
		config.Authenticator, config.Token = sf.AuthTypePat, strings.TrimSpace(s.Token)
	case s.OAuthToken != "":
		config.Authenticator, config.Token = sf.AuthTypeOAuth, strings.TrimSpace(s.OAuthToken)
	case s.PrivateKey != "":
		config.Authenticator = sf.AuthTypeJwt
		config.PrivateKey, err = readKey(s.PrivateKey, s.Passphrase)
	default:
		return sdk.Blame("private_key", "is required, unless there is a token or an oauth_token")
	}
	return err
}

// credential names the setting that proves who the user is.
func (s Settings) credential() string {
	switch {
	case s.Token != "":
		return "token"
	case s.OAuthToken != "":
		return "oauth_token"
	}
	return "private_key"
}

// storedName reads a setting as SQL reads a name: in upper case unless it is quoted.
func storedName(setting string) string {
	if len(setting) > 2 && setting[0] == '"' && setting[len(setting)-1] == '"' {
		return strings.ReplaceAll(setting[1:len(setting)-1], `""`, `"`)
	}
	return strings.ToUpper(setting)
}

func signInName(setting string) string {
	name := storedName(setting)
	if name == "" || plainName.MatchString(name) {
		return name
	}
	return quoteExactly(name)
}
