package pipeline

import (
	"context"
	"errors"
	"iter"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// token stands for a batch: live counts those that are not yet released.
type token struct {
	n    int
	live *atomic.Int64
}

func (t token) Release() { t.live.Add(-1) }

func tokens(n int, live *atomic.Int64, at func(int) error) iter.Seq2[token, error] {
	return func(yield func(token, error) bool) {
		for i := range n {
			if err := at(i); err != nil {
				yield(token{}, err)
				return
			}
			live.Add(1)
			if !yield(token{i, live}, nil) {
				return
			}
		}
	}
}

func TestOrderedKeepsOrderAndBoundsWork(t *testing.T) {
	const workers = 4
	var live atomic.Int64
	var together sync.WaitGroup
	together.Add(workers)
	next := 0
	err := Ordered(t.Context(), workers, tokens(2000, &live, func(int) error { return nil }), func(in token) (token, error) {
		if in.n < workers { // returns only if that many run at once
			together.Done()
			together.Wait()
		}
		for range in.n % 7 {
			runtime.Gosched()
		}
		return in, nil
	}, func(out token) error {
		defer out.Release()
		if out.n != next || live.Load() > 2*workers+2 {
			t.Fatalf("item %d came at place %d, with %d under way", out.n, next, live.Load())
		}
		next++
		return nil
	})
	if err != nil || next != 2000 {
		t.Errorf("%d items, %v", next, err)
	}
}

func TestOrderedEndsCleanly(t *testing.T) {
	for _, stage := range []string{"source", "work", "emit"} {
		for _, how := range []string{"error", "panic", "cancel"} {
			ctx, cancel := context.WithCancelCause(t.Context())
			fault := func(here string, n int) error {
				switch {
				case here != stage || n != 50:
				case how == "panic":
					panic("broken")
				case how == "cancel":
					cancel(errors.New("broken"))
				default:
					return errors.New("broken")
				}
				return nil
			}
			var live atomic.Int64
			emitted := 0
			err := Ordered(ctx, 3, tokens(1000, &live, func(n int) error { return fault("source", n) }), func(in token) (token, error) {
				defer in.Release()
				if err := fault("work", in.n); err != nil {
					return token{}, err
				}
				live.Add(1)
				return in, nil
			}, func(out token) error {
				defer out.Release()
				err := fault("emit", out.n)
				if err == nil {
					emitted++
				}
				return err
			})
			cancel(nil)
			if err == nil || !strings.Contains(err.Error(), "broken") || live.Load() != 0 || how != "cancel" && emitted != 50 {
				t.Errorf("%s in %s: %d emitted, %d unreleased, %v", how, stage, emitted, live.Load(), err)
			}
		}
	}
}

func TestOrderedLeavesABlockedSource(t *testing.T) {
	unblock, refused := make(chan struct{}), make(chan bool)
	source := func(yield func(int, error) bool) {
		yield(1, nil)
		<-unblock
		refused <- !yield(2, nil)
	}
	failure := errors.New("broken")
	err := Ordered(t.Context(), 1, source, func(n int) (int, error) { return n, nil }, func(int) error { return failure })
	close(unblock)
	if !errors.Is(err, failure) || !<-refused {
		t.Errorf("got %v", err)
	}
}
