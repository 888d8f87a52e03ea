package mirror

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

const (
	attempts = 4
	// After this many requests in a row got no answer, the run stops asking, or
	// an outage would hold the lock for a timeout times the number of files.
	outageAfter = 64
)

// FirstRetryPause is the wait before the second attempt; each later wait is four times as long.
var FirstRetryPause = 150 * time.Millisecond

// localError is a failure on this machine, which says nothing about the remote.
type localError struct{ error }

func (e localError) Unwrap() error { return e.error }

// remote is a Source with the one retry loop around it.
type remote struct {
	Source
	traits Traits

	answered   atomic.Bool
	unanswered atomic.Int64
}

func newRemote(source Source) *remote { return &remote{Source: source, traits: source.Traits()} }

func (r *remote) retry(ctx context.Context, try func() error) error {
	for attempt, pause := 1, FirstRetryPause; ; attempt, pause = attempt+1, 4*pause {
		if r.unanswered.Load() >= outageAfter {
			return fmt.Errorf("%w to the last %d requests, so this one was not made", ErrUnreachable, outageAfter)
		}
		err := try()
		if err == nil || errors.Is(err, ErrAbsent) || errors.Is(err, errEnough) {
			r.answered.Store(true)
			r.unanswered.Store(0)
			return err
		}
		if _, local := errors.AsType[localError](err); local || errors.Is(err, ErrDenied) || ctx.Err() != nil {
			return err
		}
		// A remote that has never answered is most likely misconfigured, and the user is waiting.
		if attempt == attempts || attempt == 2 && errors.Is(err, ErrUnreachable) && !r.answered.Load() {
			if errors.Is(err, ErrUnreachable) {
				r.unanswered.Add(1)
			}
			return err
		}
		if errors.Is(err, errUnconfirmed) {
			continue
		}
		select {
		case <-time.After(pause/2 + rand.N(pause+1)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// errEnough ends a listing or a download that has told us what we wanted.
var errEnough = errors.New("enough")

// list treats a missing folder as empty, unless it is the root. After a retry it visits some objects again.
func (r *remote) list(ctx context.Context, dir string, flat bool, visit func(Object) error) error {
	err := r.retry(ctx, func() error { return r.List(ctx, dir, flat, visit) })
	if errors.Is(err, errEnough) || errors.Is(err, ErrAbsent) && dir != "" {
		return nil
	}
	return err
}

func (r *remote) stat(ctx context.Context, path string) (object Object, err error) {
	err = r.retry(ctx, func() error {
		object, err = r.Stat(ctx, path)
		return err
	})
	return object, err
}
