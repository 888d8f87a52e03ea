package remotes

import (
	"sync"
	"sync/atomic"
	"time"
)

// connectionPace is how often rclone lets a new SFTP connection start.
const connectionPace = 100 * time.Millisecond

// turns decides when a request may start.
type turns struct {
	firstRequest sync.Once
	contacted    chan struct{}

	// idle has a token for each connection that is not in use; it is nil if connections are cheap.
	idle     chan struct{}
	unopened atomic.Int64
	pace     <-chan time.Time
}

func newTurns(connections int, firstGoesAlone bool) *turns {
	t := &turns{contacted: make(chan struct{})}
	if !firstGoesAlone {
		t.firstRequest.Do(func() { close(t.contacted) })
	}
	if connections > 0 {
		t.idle, t.pace = make(chan struct{}, connections), time.Tick(connectionPace)
		t.idle <- struct{}{}
		t.unopened.Store(int64(connections - 1))
	}
	return t
}

// take waits for a request's turn. Call answered, at least once, when the remote has replied.
func (t *turns) take() (answered func()) {
	if t.idle != nil {
		return t.takeConnection()
	}
	t.firstRequest.Do(func() { answered = sync.OnceFunc(func() { close(t.contacted) }) })
	if answered != nil {
		return answered
	}
	<-t.contacted
	return func() {}
}

// takeConnection adds connections only as fast as rclone opens them. Left to
// rclone, a request waits for its new connection even when others fall idle, so a burst costs seconds.
func (t *turns) takeConnection() (answered func()) {
	answered = sync.OnceFunc(func() { t.idle <- struct{}{} })
	select {
	case <-t.idle:
		return answered
	default:
	}
	select {
	case <-t.idle:
	case <-t.pace:
		if t.unopened.Add(-1) < 0 {
			<-t.idle
		}
	}
	return answered
}
