package store

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reprise-data/reprise/sdk"
)

// Access holds the settings with which a store is reached.
type Access struct {
	Auth            string        `setting:"auth" default:"key" oneof:"key,default,none" doc:"Sign in with what the settings give, with the machine's default credentials, or not at all."`
	Endpoint        string        `setting:"endpoint" doc:"S3, GCS: the address of the service, if it is not Amazon's or Google's."`
	Region          string        `setting:"region" doc:"S3: the bucket's region. By default us-east-1."`
	AccessKeyID     string        `setting:"access_key_id" doc:"S3: the ID of an access key."`
	SecretAccessKey string        `setting:"secret_access_key,secret" doc:"S3: the secret of that key."`
	SessionToken    string        `setting:"session_token,secret" doc:"S3: the token that goes with a temporary key."`
	Credentials     string        `setting:"credentials,secret" doc:"GCS: the JSON key of a service account."`
	HostKey         []string      `setting:"host_key" doc:"SFTP: the server's public keys, or their SHA256 fingerprints."`
	Password        string        `setting:"password,secret" doc:"SFTP: the user's password."`
	PrivateKey      string        `setting:"private_key,secret" doc:"SFTP: the text of the user's private key."`
	Passphrase      string        `setting:"passphrase,secret" doc:"SFTP: what unlocks the private key."`
	Timeout         time.Duration `setting:"timeout" default:"30s" doc:"How long a server may be silent."`
}

// Location is a path, taken apart.
type Location struct {
	Store
	Root string // before a name, it makes the path that the user would write
	Name string // or pattern
}

var address = regexp.MustCompile(`(?s)^([A-Za-z][A-Za-z0-9]*)://([^/]*)/?(.*)$`)

// Locate checks a path and the settings that go with it. It contacts nothing.
func Locate(path string, access Access) (Location, error) {
	access.Timeout = cmp.Or(access.Timeout, 30*time.Second)
	parts := address.FindStringSubmatch(path)
	if parts == nil {
		return Location{Store: newLocal(), Name: path}, access.onlyFor("")
	}
	scheme, host := strings.ToLower(parts[1]), parts[2]
	at := Location{Root: scheme + "://" + host + "/", Name: parts[3]}
	var err error
	switch scheme {
	case "s3":
		at.Store, err = newS3(host, access)
	case "gs":
		at.Store, err = newGCS(host, access)
	case "sftp":
		if inHome, ok := strings.CutPrefix(at.Name+"/", "~/"); ok {
			at.Root, at.Name = at.Root+"~/", cmp.Or(strings.TrimSuffix(inHome, "/"), ".")
		} else {
			at.Root, at.Name = strings.TrimSuffix(at.Root, "/"), "/"+at.Name
		}
		at.Store, err = newSFTP(host, access)
	default:
		return at, sdk.Blame("path", "%s:// is not a kind of store; a path is local, or starts with s3://, gs:// or sftp://", scheme)
	}
	return at, errors.Join(err, access.onlyFor(scheme))
}

// onlyFor refuses the settings that would have no effect. They tell of a mistake,
// such as a path that has lost its s3://.
func (a Access) onlyFor(scheme string) error {
	var refused []error
	for _, s := range []struct {
		name, value, schemes string
		signsIn              bool
	}{
		{"endpoint", a.Endpoint, "s3 gs", false},
		{"region", a.Region, "s3", false},
		{"access_key_id", a.AccessKeyID, "s3", true},
		{"secret_access_key", a.SecretAccessKey, "s3", true},
		{"session_token", a.SessionToken, "s3", true},
		{"credentials", a.Credentials, "gs", true},
		{"host_key", strings.Join(a.HostKey, ""), "sftp", false},
		{"password", a.Password, "sftp", true},
		{"private_key", a.PrivateKey, "sftp", true},
		{"passphrase", a.Passphrase, "sftp", true},
	} {
		switch schemes := strings.Fields(s.schemes); {
		case s.value == "":
		case !slices.Contains(schemes, scheme):
			refused = append(refused, sdk.Blame(s.name, "it is for a path that starts with %s://", strings.Join(schemes, ":// or ")))
		case s.signsIn && (a.Auth == "default" || a.Auth == "none"):
			refused = append(refused, sdk.Blame(s.name, "it is not used with auth = %q; take one of the two out", a.Auth))
		}
	}
	return errors.Join(refused...)
}
