package engine

import (
	"context"
	"sync"
	"time"
)

// A signal wakes all who wait for the next change.
type signal struct {
	mutex sync.Mutex
	next  chan struct{}
}

// wait returns a channel that is closed by the next raise. Take it before looking.
func (s *signal) wait() <-chan struct{} {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) raise() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}

// nudge leaves a token in a channel with room for one.
func nudge(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// sleep waits until a time, or for ever if it is zero, unless ctx ends or a channel gives first.
func sleep(ctx context.Context, until time.Time, a, b <-chan struct{}) {
	var alarm <-chan time.Time
	if !until.IsZero() {
		alarm = time.After(time.Until(until))
	}
	select {
	case <-ctx.Done():
	case <-alarm:
	case <-a:
	case <-b:
	}
}

func acquire(ctx context.Context, slots chan struct{}) (release func(), err error) {
	select {
	case slots <- struct{}{}:
		return func() { <-slots }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
