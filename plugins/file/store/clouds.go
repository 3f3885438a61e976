package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

// signer gives a request its credentials.
type signer func(request *http.Request, body []byte) error

func unsigned(*http.Request, []byte) error { return nil }

var (
	bucketName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)
	hostLabel  = regexp.MustCompile(`^[a-z0-9-]+$`)
)

// newBucket checks what the two services have in common.
func newBucket(scheme, name string, access Access) (*bucket, error) {
	if !bucketName.MatchString(name) {
		return nil, sdk.Blame("path", `it must start with the name of a bucket, as in "%s://my-bucket/folder"`, scheme)
	}
	b := &bucket{root: scheme + "://" + name + "/", client: newClient(access.Timeout)}
	if access.Endpoint != "" {
		endpoint, err := poll.Address("endpoint", access.Endpoint)
		if err != nil || endpoint.RawQuery != "" {
			return nil, sdk.Blame("endpoint", `it must be an address such as "https://objects.example.com", without a user or a password`)
		}
		b.base = endpoint.JoinPath(name)
	}
	return b, nil
}

func newS3(name string, access Access) (Store, error) {
	b, err := newBucket("s3", name, access)
	switch needsKey := access.Auth != "default" && access.Auth != "none"; {
	case err != nil:
		return nil, err
	case access.Region != "" && !hostLabel.MatchString(strings.ToLower(access.Region)):
		return nil, sdk.Blame("region", `it must be a name such as "eu-west-1"`)
	case needsKey && access.AccessKeyID == "":
		return nil, sdk.Blame("access_key_id", `give a key, or set auth = "default" to use the machine's credentials, or auth = "none" for a public bucket`)
	case needsKey && access.SecretAccessKey == "":
		return nil, sdk.Blame("secret_access_key", "it is needed with access_key_id")
	}
	b.ifAbsent = http.Header{"If-None-Match": {"*"}}
	b.connect = func(ctx context.Context) (signer, error) {
		var keys aws.CredentialsProvider = credentials.NewStaticCredentialsProvider(
			strings.TrimSpace(access.AccessKeyID), strings.TrimSpace(access.SecretAccessKey), strings.TrimSpace(access.SessionToken))
		region := access.Region
		if access.Auth == "default" { // only this may ask the machine's metadata address
			found, err := config.LoadDefaultConfig(ctx, config.WithRegion(region))
			if err != nil {
				return nil, sdk.Blame("auth", "cannot read the machine's AWS settings: %v", err)
			}
			keys, region = found.Credentials, found.Region
		}
		if region = cmp.Or(region, "us-east-1"); b.base == nil {
			b.base = amazonAddress(name, region)
		}
		if access.Auth == "none" {
			return unsigned, nil
		}
		return signV4(keys, region), nil
	}
	return b, nil
}

// amazonAddress puts the bucket in the host's name, where a certificate can cover it.
func amazonAddress(name, region string) *url.URL {
	host := "s3." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		host += ".cn"
	}
	if hostLabel.MatchString(name) {
		return &url.URL{Scheme: "https", Host: name + "." + host}
	}
	return &url.URL{Scheme: "https", Host: host, Path: "/" + name}
}

func signV4(keys aws.CredentialsProvider, region string) signer {
	// S3 alone signs a path as it is sent, instead of escaping it again.
	v4Signer := v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true })
	return func(request *http.Request, body []byte) error {
		key, err := keys.Retrieve(request.Context())
		if err != nil {
			return sdk.Retryable(fmt.Errorf(`auth = "default" has found no AWS credentials: %w`, err))
		}
		sum := sha256.Sum256(body)
		digest := hex.EncodeToString(sum[:])
		request.Header.Set("X-Amz-Content-Sha256", digest)
		return v4Signer.SignHTTP(request.Context(), key, request, digest, "s3", region, time.Now())
	}
}

func newGCS(name string, access Access) (Store, error) {
	b, err := newBucket("gs", name, access)
	if err != nil {
		return nil, err
	}
	b.base = cmp.Or(b.base, &url.URL{Scheme: "https", Host: "storage.googleapis.com", Path: "/" + name})
	b.ifAbsent = http.Header{"X-Goog-If-Generation-Match": {"0"}}
	if access.Auth != "none" && poll.Exposed(b.base) {
		return nil, sdk.Blame("endpoint", "it must start with https://, as an access token is sent there")
	}
	const scope = "https://www.googleapis.com/auth/devstorage.read_write"
	// Tokens are renewed long after the call that first asked for one.
	lasting := context.WithValue(context.Background(), oauth2.HTTPClient, b.client)
	switch access.Auth {
	case "none":
		b.connect = func(context.Context) (signer, error) { return unsigned, nil }
	case "default": // only this may ask the machine's metadata address
		b.connect = func(context.Context) (signer, error) {
			found, err := google.FindDefaultCredentials(lasting, scope)
			if err != nil {
				return nil, sdk.Blame("auth", "cannot sign in to Google Cloud: %v", err)
			}
			return bearer(found.TokenSource, "auth"), nil
		}
	default:
		account, err := google.JWTConfigFromJSON([]byte(access.Credentials), scope)
		if err != nil {
			return nil, sdk.Blame("credentials", `give the text of a service account's JSON key, as file("key.json") does, or set auth = "default" to use the machine's credentials, or auth = "none" for a public bucket`)
		}
		b.connect = func(context.Context) (signer, error) { return bearer(account.TokenSource(lasting), "credentials"), nil }
	}
	return b, nil
}

func bearer(tokens oauth2.TokenSource, setting string) signer {
	return func(request *http.Request, _ []byte) error {
		token, err := tokens.Token()
		if err == nil {
			token.SetAuthHeader(request)
			return nil
		}
		answer, answered := errors.AsType[*oauth2.RetrieveError](err)
		// The library says so, without a type, of a key that it cannot parse.
		badKey := strings.Contains(err.Error(), "private key")
		if badKey || answered && answer.Response.StatusCode < 500 && answer.Response.StatusCode != http.StatusTooManyRequests {
			return sdk.Blame(setting, "cannot sign in to Google Cloud: %.300s", err.Error())
		}
		return sdk.Retryable(fmt.Errorf("cannot sign in to Google Cloud: %w", err))
	}
}

// account is the sign-in to a bucket, which waits for its first use.
type account struct {
	connect func(context.Context) (signer, error) // may set base
	mu      sync.Mutex
	sign    signer
	base    *url.URL
}

func (a *account) signIn(ctx context.Context) (sign signer, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.sign == nil {
		a.sign, err = a.connect(ctx)
	}
	return a.sign, err
}
