package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/reprise-data/reprise/sdk"
)

// server is how to reach an SFTP server, and the connection to it.
type server struct {
	address, user string
	access        Access
	signer        ssh.Signer
	fingerprints  []string

	mu       sync.Mutex
	keyTypes []string // to ask for, the likeliest first
	current  *connection
}

type connection struct {
	*sftp.Client
	socket  net.Conn
	timeout time.Duration
	ended   chan struct{}
}

func newServer(host string, access Access) (*server, error) {
	u, err := url.Parse("sftp://" + host)
	if err != nil || u.Hostname() == "" || u.User.Username() == "" {
		return nil, sdk.Blame("path", `it must name a user and a host, as in "sftp://reprise@files.example.com/in/*.csv"`)
	}
	if _, has := u.User.Password(); has {
		return nil, sdk.Blame("path", "it must not hold a password, which has a setting of its own")
	}
	s := &server{address: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "22")), user: u.User.Username(), access: access}
	return s, errors.Join(s.readHostKeys(), s.readCredentials())
}

var fingerprint = regexp.MustCompile(`^SHA256:[A-Za-z0-9+/]{43}$`)

func (s *server) readHostKeys() error {
	hosts := map[string]bool{}
	for line := range strings.Lines(strings.Join(s.access.HostKey, "\n")) {
		line = strings.TrimSpace(line)
		if unpadded := strings.TrimSuffix(line, "="); fingerprint.MatchString(unpadded) {
			s.fingerprints = append(s.fingerprints, unpadded)
			s.keyTypes = append(s.keyTypes, ssh.KeyAlgoED25519, ssh.KeyAlgoRSA, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521)
		} else if line != "" && line[0] != '#' {
			key, _, host, _, err := ssh.ParseAuthorizedKey([]byte(line))
			if err != nil {
				return sdk.Blame("host_key", `it must be a public key such as "ssh-ed25519 AAAA...", or a fingerprint such as "SHA256:..."`)
			}
			if len(host) > 0 {
				hosts[host[0]] = true
			}
			s.fingerprints, s.keyTypes = append(s.fingerprints, ssh.FingerprintSHA256(key)), append(s.keyTypes, key.Type())
		}
	}
	if len(hosts) > 1 {
		return sdk.Blame("host_key", "it has the keys of several hosts; give only this server's")
	}
	if len(s.fingerprints) == 0 {
		host, port, _ := net.SplitHostPort(s.address)
		return sdk.Blame("host_key", "it is required, so that no other server can pass for this one; ask the server's owner, or run ssh-keyscan -p %s %s on a network that you trust", port, host)
	}
	return nil
}

func (s *server) readCredentials() (err error) {
	a := s.access
	switch {
	case a.Auth == "none":
		return sdk.Blame("auth", `an SFTP server needs a password, a private_key or auth = "default"`)
	case a.PrivateKey == "" && a.Password == "" && a.Auth != "default":
		return sdk.Blame("private_key", `give it or a password, or set auth = "default" to use the SSH agent`)
	case a.PrivateKey == "":
		return nil
	}
	s.signer, err = ssh.ParsePrivateKey([]byte(a.PrivateKey))
	if _, locked := errors.AsType[*ssh.PassphraseMissingError](err); locked {
		if s.signer, err = ssh.ParsePrivateKeyWithPassphrase([]byte(a.PrivateKey), []byte(a.Passphrase)); err != nil {
			return sdk.Blame("passphrase", "the private key is locked, and this does not unlock it")
		}
	}
	if err != nil {
		return sdk.Blame("private_key", `it must be the text of a key in OpenSSH or PEM form, as file("id_ed25519") gives`)
	}
	return nil
}

// do runs one short step, on a new connection if the last one has ended.
func (s *server) do(ctx context.Context, step func(*connection) error) error {
	c, err := s.connect(ctx)
	if err != nil {
		return err
	}
	return c.do(ctx, func() error { return step(c) })
}

// do ends the connection to break off a step, as nothing else can.
func (c *connection) do(ctx context.Context, step func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	defer context.AfterFunc(limited, func() { c.socket.Close() })()
	err := step()
	_, answered := errors.AsType[*sftp.StatusError](err)
	switch {
	case err == nil, answered, errors.Is(err, os.ErrNotExist), errors.Is(err, os.ErrPermission), errors.Is(err, os.ErrClosed):
		return err
	case ctx.Err() != nil:
		return ctx.Err()
	case limited.Err() != nil:
		return sdk.Retryable(fmt.Errorf("%s has not answered for %v", c.socket.RemoteAddr(), c.timeout))
	}
	// Not wrapped: a reader would take an io.EOF for the end of its file.
	return sdk.Retryable(fmt.Errorf("the connection to %s broke: %s", c.socket.RemoteAddr(), err.Error()))
}

func (s *server) connect(ctx context.Context) (*connection, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		select {
		case <-s.current.ended:
		default:
			return s.current, nil
		}
	}
	// A server shows one of its keys, so it is asked for each type that may be known.
	var shown []string
	for i, keyType := range s.keyTypes {
		if slices.Index(s.keyTypes, keyType) < i {
			continue
		}
		c, err := s.connectWith(ctx, keyType)
		if unknown, ok := errors.AsType[unknownKey](err); ok {
			shown = append(shown, string(unknown))
		} else if negotiation, ok := errors.AsType[*ssh.AlgorithmNegotiationError](err); !ok || negotiation.What != "host key" {
			s.current, s.keyTypes[0], s.keyTypes[i] = c, keyType, s.keyTypes[0]
			return c, err
		}
	}
	return nil, sdk.Blame("host_key", "%s has another key (%s), so nothing was sent to it; ask the server's owner whether its key has changed",
		s.address, cmp.Or(strings.Join(shown, ", "), "of another type"))
}

type unknownKey string

func (k unknownKey) Error() string { return string(k) }

func (s *server) connectWith(ctx context.Context, keyType string) (*connection, error) {
	config := &ssh.ClientConfig{User: s.user, HostKeyAlgorithms: []string{keyType}}
	if keyType == ssh.KeyAlgoRSA {
		config.HostKeyAlgorithms = []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256, ssh.KeyAlgoRSA}
	}
	config.HostKeyCallback = func(_ string, _ net.Addr, key ssh.PublicKey) error {
		if shown := ssh.FingerprintSHA256(key); !slices.Contains(s.fingerprints, shown) {
			return unknownKey(key.Type() + " " + shown)
		}
		return nil
	}
	blamed := "private_key"
	if s.access.Auth == "default" {
		socket, err := net.Dial("unix", os.Getenv("SSH_AUTH_SOCK"))
		if blamed = "auth"; err != nil {
			return nil, sdk.Blame(blamed, "no SSH agent answers at SSH_AUTH_SOCK: %v", err)
		}
		defer socket.Close()
		config.Auth = append(config.Auth, ssh.PublicKeysCallback(agent.NewClient(socket).Signers))
	}
	if s.signer != nil {
		config.Auth = append(config.Auth, ssh.PublicKeys(s.signer))
	}
	if password := s.access.Password; password != "" {
		blamed = "password"
		config.Auth = append(config.Auth, ssh.Password(password), ssh.KeyboardInteractive(func(_, _ string, questions []string, _ []bool) ([]string, error) {
			return slices.Repeat([]string{password}, len(questions)), nil
		}))
	}

	socket, err := dial(ctx, s.address, s.access.Timeout)
	if err != nil {
		return nil, sdk.Retryable(err)
	}
	c := &connection{socket: socket, timeout: s.access.Timeout, ended: make(chan struct{})}
	var cause error
	if err = c.do(ctx, func() error { cause = c.start(config); return cause }); err == nil {
		return c, nil
	}
	socket.Close()
	switch {
	case errors.As(cause, new(unknownKey)), errors.As(cause, new(*ssh.AlgorithmNegotiationError)):
		return nil, cause
	case cause != nil && strings.Contains(cause.Error(), "unable to authenticate"): // which has no type
		return nil, sdk.Blame(blamed, "%s does not let the user %s in with it", s.address, s.user)
	}
	return nil, err
}

func (c *connection) start(config *ssh.ClientConfig) error {
	conn, channels, requests, err := ssh.NewClientConn(c.socket, c.socket.RemoteAddr().String(), config)
	if err != nil {
		return err
	}
	if c.Client, err = sftp.NewClient(ssh.NewClient(conn, channels, requests), sftp.UseConcurrentWrites(true)); err != nil {
		return err
	}
	go func() {
		_ = c.Wait() // each step under way reports it
		c.socket.Close()
		close(c.ended)
	}()
	return nil
}

func (s *server) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.current != nil {
		s.current.socket.Close() // which may have ended already
	}
	return nil
}
