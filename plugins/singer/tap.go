package singer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/reprise-data/reprise/sdk"
)

// tendEvery is how often a running tap is looked after.
const tendEvery = 100 * time.Millisecond

// tap runs the user's command, with its files in a private folder.
type tap struct {
	Settings
	guard  *guard
	config *config
	flags  []string
	log    *log // of the latest run
}

func (s *source) withTap(ctx context.Context, use func(*tap) error) error {
	if _, err := exec.LookPath(s.Command[0]); err != nil && strings.Contains(s.Command[0], " ") {
		return sdk.Blame("command", `there is no such program; give each argument as a string of its own, such as ["python3", "tap.py"]`)
	} else if err != nil {
		return sdk.Blame("command", "%v; install the tap, or give its path", err)
	}
	g, err := startGuard()
	if err != nil {
		return err
	}
	defer g.close()
	t := &tap{Settings: s.Settings, guard: g, config: loadConfig(ctx, s.config, filepath.Join(g.folder, configFile))}
	if err := t.pass("config", t.config.current); err != nil {
		return err
	}
	return use(t)
}

// pass gives later runs a JSON file, as in --state FOLDER/state.json.
func (t *tap) pass(flag string, content any) error {
	path := filepath.Join(t.guard.folder, flag+".json")
	t.flags = append(t.flags, "--"+flag, path)
	text, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

// run gives the tap's output to read, which sees io.EOF only if the tap has succeeded.
// Tend, if set, is called from within those reads, however busy or silent the tap is.
func (t *tap) run(ctx context.Context, arguments []string, tend func() error, read func(io.Reader) error) error {
	stdout, toStdout, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdout.Close()
	t.log = &log{}
	cmd := exec.Command(t.Command[0], slices.Concat(t.Command[1:], t.flags, arguments)...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = os.Environ(), toStdout, t.log, guarded(t.guard.group())
	for name, value := range t.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	// A process that the tap started may hold its stderr open.
	cmd.WaitDelay = time.Second
	err = cmd.Start()
	if toStdout.Close(); err != nil {
		return sdk.Blame("command", "cannot start the tap: %v", err)
	}
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait() // ProcessState says how it ended
		close(exited)
	}()
	err = read(&output{tap: t, pipe: stdout, cmd: cmd, exited: exited, tend: func() error {
		if err := errors.Join(ctx.Err(), t.config.save(ctx)); err != nil || tend == nil {
			return err
		}
		return tend()
	}})
	_ = cmd.Process.Kill() // fails if it has ended
	<-exited
	unsaved := t.config.save(ctx)
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), unsaved)
	}
	if fault, ok := errors.AsType[tapError](err); ok {
		err = t.failure(fault)
	}
	return errors.Join(err, unsaved)
}

// tapError says what the tap did wrong, to follow its name.
type tapError struct{ error }

func (t *tap) failure(err error) error {
	return fmt.Errorf("the tap %s %w%s", filepath.Base(t.Command[0]), err, t.log.excerpt(t.config.mask(t.Env)))
}

// output is a running tap's stdout. Deadlines let it be watched without a goroutine between
// the pipe and the parser, and time spent waiting for the daemon is not held against the tap.
type output struct {
	tap    *tap
	pipe   *os.File
	cmd    *exec.Cmd
	exited chan struct{}
	tend   func() error
	due    time.Time
}

func (o *output) Read(into []byte) (int, error) {
	for began := time.Now(); ; {
		if !time.Now().Before(o.due) {
			tending := time.Now()
			if err := o.tend(); err != nil {
				return 0, err
			}
			began, o.due = began.Add(time.Since(tending)), time.Now().Add(tendEvery)
			if err := o.pipe.SetReadDeadline(o.due); err != nil {
				return 0, err
			}
		}
		n, err := o.pipe.Read(into)
		switch {
		case errors.Is(err, io.EOF):
			select {
			case <-o.exited:
				return 0, o.outcome()
			case <-time.After(time.Until(o.due)):
			}
		case !errors.Is(err, os.ErrDeadlineExceeded):
			return n, err
		default:
			select {
			case <-o.exited:
				return o.drain(into)
			default:
			}
		}
		if limit := o.tap.Timeout; time.Since(began) > limit && o.tap.log.silence() > limit {
			return 0, tapError{fmt.Errorf("printed nothing for %v and was stopped; raise timeout if it needs longer", limit)}
		}
	}
}

// drain reads what a tap that has exited left in the pipe. A child of the tap may hold
// the pipe open, so its end cannot be waited for, and a deadline could pass unread.
func (o *output) drain(into []byte) (n int, _ error) {
	raw, err := o.pipe.SyscallConn()
	if err != nil {
		return 0, err
	}
	if err := raw.Control(func(fd uintptr) { n, _ = syscall.Read(int(fd), into) }); err != nil || n > 0 {
		return n, err
	}
	return 0, o.outcome()
}

func (o *output) outcome() error {
	if state := o.cmd.ProcessState; !state.Success() {
		return tapError{fmt.Errorf("failed (%v)", state)}
	}
	return io.EOF
}
