package snowflake

import (
	"cmp"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"regexp"
	"strings"

	"github.com/youmark/pkcs8"

	"github.com/reprise-data/reprise/sdk"
)

// keyPadding is what surrounds the base64 of a key. Keys that have passed through
// an environment variable often lose their first and last lines or their line ends.
var keyPadding = regexp.MustCompile(`-----[A-Z ]+-----|\\[rn]|[\s\x{feff}]`)

// readKey reads an RSA private key. Its errors never quote the text.
func readKey(text, passphrase string) (*rsa.PrivateKey, error) {
	der, err := base64.StdEncoding.DecodeString(keyPadding.ReplaceAllString(text, ""))
	if block, _ := pem.Decode([]byte(text)); block != nil {
		der, err = block.Bytes, nil
	}
	if err != nil || strings.Contains(text, "PUBLIC KEY") {
		return nil, sdk.Blame("private_key", `must be the text of a private key; to read it from a file, write file("rsa_key.p8")`)
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	key, err := x509.ParsePKCS8PrivateKey(der)
	if err != nil {
		if key, err = decryptKey(der, passphrase); err != nil {
			return nil, err
		}
	}
	if key, ok := key.(*rsa.PrivateKey); ok {
		return key, nil
	}
	return nil, sdk.Blame("private_key", "must be an RSA key")
}

func decryptKey(der []byte, passphrase string) (any, error) {
	// Any passphrase tells an encrypted key from one that cannot be read.
	key, _, err := pkcs8.ParsePrivateKey(der, []byte(cmp.Or(passphrase, "-")))
	switch {
	case err == nil:
		return key, nil
	case !strings.Contains(err.Error(), "incorrect password"):
		return nil, sdk.Blame("private_key", "is damaged, or is not PKCS#8 with PBES2 encryption; convert it with `openssl pkcs8 -topk8 -v2 aes256`")
	case passphrase == "":
		return nil, sdk.Blame("private_key_passphrase", "is required, because the private key is encrypted")
	}
	return nil, sdk.Blame("private_key_passphrase", "does not open the private key")
}
