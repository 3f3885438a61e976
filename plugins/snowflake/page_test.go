package snowflake

import (
	"slices"
	"strings"
	"testing"

	"github.com/reprise-data/reprise/plugins/internal/daemontest"
)

func TestPage(t *testing.T) {
	page, p := daemontest.ReadPage(t, "plugins/snowflake"), daemontest.New(t, "snowflake", daemontest.Plugin(t, "snowflake"))
	a := newAccount(t)
	p.Write("rsa_key.p8", keyText(t, userKey()))
	p.TryDestination(page.Take(t, "hcl", `destination "warehouse"`), with(a.settings, settings{"token": "", "schema": "public"}))
	a.want("SELECT SKU FROM @ORDER_LINES", "A")

	// The prelude types the passphrase.
	const prelude = `openssl() { case $1 in pkcs8) set -- "$@" -passout pass:sesame;; rsa) set -- "$@" -passin pass:sesame;; esac; command openssl "$@"; }`
	printed, _ := p.Shell(prelude, page.Take(t, "console", "openssl")+"$ cat rsa_key.p8\n")
	_, key, _ := strings.Cut(printed, "-----END PUBLIC KEY-----\n")
	_, err := construct(t, with(a.settings, settings{"token": nil, "private_key": key, "private_key_passphrase": "sesame"}))
	check(t, err)

	statements := strings.Split(strings.TrimSuffix(page.Take(t, "sql", "GRANT")+page.Take(t, "sql", "FLATTEN"), ";\n"), ";\n")
	// sqlglot does not read statements about roles and users.
	statements = slices.DeleteFunc(statements, func(s string) bool { return strings.HasPrefix(s, "CREATE ") || strings.HasPrefix(s, "GRANT ROLE") })
	if got := unparsed(t, statements); got != "" {
		t.Errorf("these do not parse:\n%s", got)
	}

	_, err = Plugin().Destination.New([]byte(p.WantSkipped(page.Take(t, "console", "go test"))["REPRISE_TEST_SNOWFLAKE"]))
	check(t, err)
}
