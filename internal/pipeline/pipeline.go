// Package pipeline works on a sequence in parallel and keeps its order.
package pipeline

import (
	"context"
	"fmt"
	"iter"
	"runtime"
	"sync"
	"time"
)

// sourceGrace is how long a pipeline that has stopped waits for a source that is blocked in a read.
const sourceGrace = 500 * time.Millisecond

// Ordered applies work to the items of in on several goroutines (all cores if workers < 1), and hands the
// results to emit in input order, on the caller's goroutine. At most 2×workers+2 items are under way.
//
// work and emit own their argument, even when they fail. An item or result that never reaches them is
// released here, if it has a method Release().
//
// The first error in input order ends the run, after everything before it has been emitted; a panic counts
// as an error. Cancelling ctx ends it at once; to drain instead, end the source. A source that stays blocked
// after the end is left behind, and stops at its next item.
func Ordered[In, Out any](ctx context.Context, workers int, in iter.Seq2[In, error], work func(In) (Out, error), emit func(Out) error) error {
	if workers < 1 {
		workers = runtime.GOMAXPROCS(0)
	}
	ctx, stop := context.WithCancel(ctx)
	p := &stages[In, Out]{
		ctx:   ctx,
		order: make(chan *job[In, Out], 2*workers),
		todo:  make(chan *job[In, Out], 2*workers+1),
	}
	var running sync.WaitGroup
	for range workers {
		running.Go(func() { p.run(work) })
	}
	sourceDone := make(chan struct{})
	go func() {
		defer close(sourceDone)
		p.sourceErr = Guarded(func() error { return p.feed(in) })
		p.close()
	}()

	err := p.collect(emit)
	stop()
	p.close()
	running.Wait()
	if p.awaited != nil {
		p.awaited.drop()
	}
	for j := range p.order {
		j.drop()
	}
	select {
	case <-sourceDone:
	case <-time.After(sourceGrace):
	}
	return err
}

type job[In, Out any] struct {
	in   In
	out  Out
	err  error
	done chan struct{}
}

func (j *job[In, Out]) drop() {
	if j.err == nil {
		release(j.out)
	}
}

type stages[In, Out any] struct {
	ctx       context.Context
	order     chan *job[In, Out] // its capacity is the back-pressure
	todo      chan *job[In, Out]
	awaited   *job[In, Out] // taken from order and not yet emitted
	sourceErr error

	mu     sync.Mutex // lets the channels be closed under a source that is left behind
	closed bool
}

func (p *stages[In, Out]) feed(in iter.Seq2[In, error]) error {
	for item, err := range in {
		if err != nil {
			return err
		}
		if !p.submit(item) {
			release(item)
			return p.ctx.Err()
		}
	}
	return nil
}

func (p *stages[In, Out]) submit(item In) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed {
		return false
	}
	j := &job[In, Out]{in: item, done: make(chan struct{})}
	select {
	case p.order <- j:
		p.todo <- j
		return true
	case <-p.ctx.Done():
		return false
	}
}

func (p *stages[In, Out]) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.closed = true
		close(p.order)
		close(p.todo)
	}
}

func (p *stages[In, Out]) run(work func(In) (Out, error)) {
	for j := range p.todo {
		if j.err = p.ctx.Err(); j.err != nil {
			release(j.in)
		} else {
			j.err = Guarded(func() (err error) {
				j.out, err = work(j.in)
				return err
			})
		}
		close(j.done)
	}
}

func (p *stages[In, Out]) collect(emit func(Out) error) error {
	for p.ctx.Err() == nil {
		select {
		case p.awaited = <-p.order:
		case <-p.ctx.Done():
			return context.Cause(p.ctx)
		}
		j := p.awaited
		if j == nil {
			return p.sourceErr
		}
		<-j.done
		if p.ctx.Err() != nil {
			break
		}
		p.awaited = nil
		if j.err != nil {
			return j.err
		}
		if err := Guarded(func() error { return emit(j.out) }); err != nil {
			return err
		}
	}
	return context.Cause(p.ctx)
}

func release(item any) {
	if r, ok := item.(interface{ Release() }); ok {
		r.Release()
	}
}

// Guarded turns a panic into an error, so that outputs are still cleaned up.
func Guarded(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			stack := make([]byte, 4096)
			err = fmt.Errorf("internal error: %v\n%s", cause, stack[:runtime.Stack(stack, false)])
		}
	}()
	return f()
}
