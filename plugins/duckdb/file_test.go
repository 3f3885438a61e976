package duckdb

import (
	"path/filepath"
	"sync"
	"testing"
	"time"
)

func TestSessionsThatWaitShareOneAttachment(t *testing.T) {
	const sessions = 5
	defer func(hold time.Duration) { longestHold = hold }(longestHold)
	for hold, want := range map[time.Duration]int{time.Hour: 1, 0: 1 + sessions} {
		longestHold = hold
		d := &dialect{file: file{path: filepath.Join(t.TempDir(), "w.duckdb")}, memoryMB: 1024}
		attachments := map[time.Time]bool{} // the file guards it
		use := func(meanwhile func()) {
			s, err := d.Connect(t.Context())
			if err == nil {
				err = s.(*session).attach(t.Context())
			}
			if err == nil {
				attachments[d.attached] = true
				meanwhile()
				err = s.Close()
			}
			if err != nil {
				t.Error(err)
			}
		}
		var others sync.WaitGroup
		use(func() {
			for range sessions {
				others.Go(func() { use(func() {}) })
			}
			for d.waiting.Load() < sessions && !t.Failed() {
				time.Sleep(time.Millisecond)
			}
		})
		others.Wait()
		if len(attachments) != want || !d.attached.IsZero() {
			t.Errorf("with a hold of %v the file was attached %d times, want %d, and last at %v", hold, len(attachments), want, d.attached)
		}
	}
}
