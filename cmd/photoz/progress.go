package main

import (
	"os"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/photoz/photoz/job"
)

// progress is a bar on standard error when that is a terminal, and silent
// otherwise. It is safe for concurrent use.
type progress struct {
	bar     *progressbar.ProgressBar
	watcher func(n int)
}

// progressWatcher is a standard error that takes progress as numbers.
type progressWatcher interface {
	watchProgress(total int64, label string) (add func(n int))
}

// newProgress starts a bar towards total, or a spinner if total is not positive.
func newProgress(cmd *cobra.Command, total int64, label string) *progress {
	if watcher, ok := cmd.ErrOrStderr().(progressWatcher); ok {
		return &progress{watcher: watcher.watchProgress(total, label)}
	}
	stderr, ok := cmd.ErrOrStderr().(*os.File)
	if !ok || !term.IsTerminal(int(stderr.Fd())) {
		return &progress{}
	}
	if total <= 0 {
		total = -1
	}
	return &progress{bar: progressbar.NewOptions64(total,
		progressbar.OptionSetWriter(stderr),
		progressbar.OptionSetDescription(label),
		progressbar.OptionShowCount(),
		progressbar.OptionSetWidth(24),
		progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionSetSpinnerChangeInterval(0),
		progressbar.OptionClearOnFinish(),
	)}
}

// Add advances the bar by n. A bar that cannot be drawn never fails the work.
func (p *progress) Add(n int) {
	if p.watcher != nil {
		p.watcher(n)
	}
	if p.bar != nil {
		_ = p.bar.Add(n)
	}
}

// Finish wipes the bar off the terminal. It may be called more than once.
func (p *progress) Finish() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}

// jobProgress shows a job's progress from its first report until finish is called.
func jobProgress(cmd *cobra.Command, label string) (report job.Progress, finish func()) {
	var bar *progress
	var shown int64
	report = func(done, total int64) {
		if bar == nil {
			bar = newProgress(cmd, total, label)
		}
		bar.Add(int(done - shown))
		shown = done
	}
	return report, func() {
		if bar != nil {
			bar.Finish()
		}
	}
}
