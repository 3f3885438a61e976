package store

import (
	"bytes"
	"cmp"
	"context"
	"crypto/md5"
	"crypto/tls"
	"encoding/base64"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/poll"
)

const (
	// tries is how often a request is sent before the daemon is left to try later.
	tries = 4
	// maxReplyBytes is far more than a page of a listing has.
	maxReplyBytes = 32 << 20
)

// request is a call of the XML API, which S3 and Cloud Storage share.
type request struct {
	method, key, query string
	header             http.Header
	body               []byte
}

// refusal is a service's answer that it will not do something.
type refusal struct {
	XMLName       xml.Name `xml:"Error"`
	Code, Message string
	status        int
	subject       string
}

func (r *refusal) Error() string {
	return strings.TrimSpace(fmt.Sprintf("%s: %s (%d) %.300s", r.subject, cmp.Or(r.Code, http.StatusText(r.status)), r.status, r.Message))
}

func (r *refusal) Is(target error) bool {
	return target == fs.ErrNotExist && r.status == http.StatusNotFound
}

func hasStatus(err error, status int) bool {
	r, ok := errors.AsType[*refusal](err)
	return ok && r.status == status
}

// newClient follows no redirect, so that credentials go only where the settings say.
func newClient(timeout time.Duration) *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DisableCompression:  true,
			MaxIdleConnsPerHost: 8,
			DialContext: func(ctx context.Context, _, address string) (net.Conn, error) {
				conn, err := dial(ctx, address, timeout)
				if err != nil {
					return nil, err
				}
				return impatient{conn, timeout}, nil
			},
		},
	}
}

// impatient times silence instead of requests, which may rightly take hours.
type impatient struct {
	net.Conn
	timeout time.Duration
}

func (c impatient) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // fails only if the read will
	return c.Conn.Read(p)
}

func (c impatient) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(p)
}

// call sends a request, and decodes its reply if result is not nil.
func (b *bucket) call(ctx context.Context, r request, result any) (http.Header, error) {
	return retry(ctx, func() (http.Header, error) {
		reply, err := b.send(ctx, r)
		if err != nil {
			return nil, err
		}
		defer reply.Body.Close()
		text, err := io.ReadAll(io.LimitReader(reply.Body, maxReplyBytes))
		if err != nil {
			return nil, sdk.Retryable(fmt.Errorf("%s%s: %w", b.root, r.key, err))
		}
		if result == nil {
			return reply.Header, nil
		}
		// S3 may say 200 at once, and fail while it joins the parts of an upload.
		if xml.Unmarshal(text, new(refusal)) == nil {
			return nil, b.explain(r, http.StatusInternalServerError, reply.Header, text)
		}
		if err := xml.Unmarshal(text, result); err != nil {
			return nil, fmt.Errorf("%s does not answer as a store of objects does: %w", b.base.Host, err)
		}
		return reply.Header, nil
	})
}

// retry does not wait again for a server that has been silent.
func retry[T any](ctx context.Context, try func() (T, error)) (T, error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = 100*time.Millisecond, 3
	for n := 1; ; n++ {
		result, err := try()
		if silent, ok := errors.AsType[net.Error](err); !sdk.IsRetryable(err) || n == tries || ok && silent.Timeout() {
			return result, err
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return result, ctx.Err()
		}
	}
}

// send tries once. The caller closes the body of a success.
func (b *bucket) send(ctx context.Context, r request) (*http.Response, error) {
	sign, err := b.signIn(ctx)
	if err != nil {
		return nil, err
	}
	target := b.base.String() + "/" + strings.ReplaceAll(poll.Escape(r.key), "%2F", "/")
	req, err := http.NewRequestWithContext(ctx, r.method, target, bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	req.URL.RawQuery = r.query
	maps.Copy(req.Header, r.header)
	if r.method == http.MethodPut {
		sum := md5.Sum(r.body)
		req.Header.Set("Content-MD5", base64.StdEncoding.EncodeToString(sum[:]))
	}
	if err := sign(req, r.body); err != nil {
		return nil, err
	}
	if r.key != "" && (r.method == http.MethodGet || r.method == http.MethodHead) {
		// Else Cloud Storage unpacks what was stored packed, and ignores ranges.
		req.Header.Set("Accept-Encoding", "gzip")
	}
	reply, err := b.client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = fmt.Errorf("cannot reach %s: %w", b.base.Host, failed.Err)
		if ctx.Err() != nil || errors.As(err, new(*tls.CertificateVerificationError)) || errors.Is(err, http.ErrSchemeMismatch) {
			return nil, err
		}
		return nil, sdk.Retryable(err)
	}
	if reply.StatusCode < http.StatusMultipleChoices {
		return reply, nil
	}
	defer reply.Body.Close()
	text, _ := io.ReadAll(io.LimitReader(reply.Body, 64<<10)) // the status says enough
	return nil, b.explain(r, reply.StatusCode, reply.Header, text)
}

func (b *bucket) explain(r request, status int, header http.Header, text []byte) error {
	said := &refusal{status: status, subject: b.root + r.key}
	_ = xml.Unmarshal(text, said) // a proxy, or a HEAD, gives only the status
	region := header.Get("X-Amz-Bucket-Region")
	switch {
	case region != "" && (status == http.StatusMovedPermanently || said.Code == "AuthorizationHeaderMalformed"):
		return sdk.Blame("region", "%s is in %s; set region = %q", b.root, region, region)
	case said.Code == "NoSuchBucket":
		return sdk.Blame("path", "there is no bucket %s", b.root)
	case said.Code == "InvalidAccessKeyId":
		return sdk.Blame("access_key_id", "%s does not know this key", b.base.Host)
	case said.Code == "SignatureDoesNotMatch":
		return sdk.Blame("secret_access_key", "%s says that it is not the key's secret", b.base.Host)
	case status >= 500 && status != http.StatusNotImplemented, status == http.StatusTooManyRequests, status == http.StatusRequestTimeout,
		said.Code == "RequestTimeout", said.Code == "ConditionalRequestConflict", said.Code == "OperationAborted":
		return sdk.Retryable(said)
	}
	return said
}
