package file_test

import (
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pkg/sftp"
	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"

	"github.com/reprise-data/reprise/sdk"
	"github.com/reprise-data/reprise/sdk/conformance"
)

// listen hands each connection to serve.
func listen(t *testing.T, network, address string, serve func(net.Conn)) string {
	l, err := net.Listen(network, address)
	must(t, err)
	t.Cleanup(func() { l.Close() })
	go func() {
		for conn, err := l.Accept(); err == nil; conn, err = l.Accept() {
			go func() {
				defer conn.Close()
				serve(conn)
			}()
		}
	}()
	return l.Addr().String()
}

func TestSignInToSSHD(t *testing.T) {
	client, second, stranger := newSSHKey(t, false), newSSHKey(t, true), newSSHKey(t, false)
	p := sshdWith(t, client, newSSHKey(t, false), second)
	p.put(t, "a.json", "{}")
	check := func(others ...any) error { return newSource(t, p.at("*", others...)).Check(t.Context()) }

	must(t, check("host_key", ssh.FingerprintSHA256(second.PublicKey())))
	must(t, check("host_key", "# a comment\n[127.0.0.1]:22 "+second.public+"\n"))
	must(t, check("host_key", []string{stranger.public, second.public}))
	wantBlame(t, check("host_key", stranger.public), "host_key", "has another key (ssh-ed25519 SHA256:")
	wantBlame(t, check("host_key", ssh.FingerprintSHA256(stranger.PublicKey())), "host_key", ssh.FingerprintSHA256(second.PublicKey()))
	wantBlame(t, check("private_key", stranger.private), "private_key", "does not let")

	locked, err := ssh.MarshalPrivateKeyWithPassphrase(client.raw, "", []byte("open sesame"))
	must(t, err)
	must(t, check("private_key", string(pem.EncodeToMemory(locked)), "passphrase", "open sesame"))

	keys := agent.NewKeyring()
	must(t, keys.Add(agent.AddedKey{PrivateKey: client.raw}))
	t.Setenv("SSH_AUTH_SOCK", listen(t, "unix", filepath.Join(t.TempDir(), "a"), func(conn net.Conn) { _ = agent.ServeAgent(keys, conn) }))
	must(t, check("private_key", nil, "auth", "default"))
	wantBlame(t, check("private_key", stranger.private), "private_key", "does not let")
}

// OpenSSH takes only the passwords of the machine's own users, so this server is Go's.
func TestPasswordGoesOnlyToTheKnownServer(t *testing.T) {
	host, home, heard := newSSHKey(t, false), t.TempDir(), make(chan string, 8)
	must(t, os.WriteFile(filepath.Join(home, "a.json"), []byte("{}"), 0o666))
	config := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if heard <- string(password); string(password) != "right" {
			return nil, errors.New("wrong")
		}
		return nil, nil
	}}
	config.AddHostKey(host)
	address := listen(t, "tcp", "127.0.0.1:0", func(conn net.Conn) {
		if _, channels, _, err := ssh.NewServerConn(conn, config); err == nil {
			channel, requests, _ := (<-channels).Accept()
			_ = (<-requests).Reply(true, nil)
			server, _ := sftp.NewServer(channel, sftp.WithServerWorkingDirectory(home))
			_ = server.Serve()
		}
	})
	p := place{root: "sftp://u@" + address + "/~/", settings: conformance.Settings{"host_key": host.public, "password": "right"}}
	wantBlame(t, newSource(t, p.at("*", "host_key", newSSHKey(t, false).public)).Check(t.Context()), "host_key", "nothing was sent")
	if len(heard) > 0 {
		t.Error("an unknown server got the password")
	}
	wantBlame(t, newSource(t, p.at("*", "password", "wrong")).Check(t.Context()), "password", "does not let")
	must(t, newSource(t, p.at("*.json")).Check(t.Context()))
	w, _ := openTable(t, p.at("out"))
	must(t, commit(t.Context(), w, 1, "1"))
	if got := readAll(t, p.at("out/t/*")).records; !slices.Equal(got, []string{`{"a":"1"}`}) {
		t.Errorf("got %q", got)
	}
}

func TestConnectionThatBreaksWithinAFile(t *testing.T) {
	p := newSSHD(t)
	lines := slices.Repeat([]string{`{"a":"` + strings.Repeat("x", 1000) + `"}`}, 4000)
	p.put(t, "a.jsonl", strings.Join(lines, "\n")+"\n")
	server, err := url.Parse(p.root)
	must(t, err)
	var broken atomic.Bool
	p.root = strings.Replace(p.root, server.Host, listen(t, "tcp", "127.0.0.1:0", func(conn net.Conn) {
		if onward, err := net.Dial("tcp", server.Host); err == nil {
			defer onward.Close()
			go func() { _, _ = io.Copy(onward, conn) }()
			if _, _ = io.CopyN(conn, onward, 2_500_000); broken.Swap(true) {
				_, _ = io.Copy(conn, onward)
			}
		}
	}), 1)
	var c collected
	if err := newSource(t, p.at("*")).Read(t.Context(), nil, &c); !sdk.IsRetryable(err) || len(c.records) == 0 {
		t.Fatalf("got %d records and %v", len(c.records), err)
	}
	must(t, newSource(t, p.at("*")).Read(t.Context(), c.saved, &c))
	if !slices.Equal(c.records, lines) {
		t.Errorf("the %d records are not the %d lines", len(c.records), len(lines))
	}
}
