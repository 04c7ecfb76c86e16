package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/job"
)

// namesFolder reports whether an output ends in a slash, or is a folder already.
func namesFolder(output string) bool {
	if output == "" || output == catalog.Standard {
		return false
	}
	info, err := os.Stat(output)
	return os.IsPathSeparator(output[len(output)-1]) || err == nil && info.IsDir()
}

func (f *estimateFlags) setShard(text string) error {
	before, after, _ := strings.Cut(text, "/")
	index, badIndex := strconv.Atoi(strings.TrimSpace(before))
	count, badCount := strconv.Atoi(strings.TrimSpace(after))
	if badIndex != nil || badCount != nil || index < 0 || index >= count {
		return errors.New("it must be I/N with I from 0 to N-1, such as 0/4")
	}
	f.shard = job.Shard{Index: index, Count: count}
	return nil
}

func (f *estimateFlags) reportFolder(out io.Writer, done job.FolderSummary, elapsed time.Duration) {
	if done.Written > 0 {
		fmt.Fprintln(out, summarise(done.Counts, elapsed))
	}
	fmt.Fprintf(out, "Files: %d written, %d already up to date. ", done.Written, done.Kept)
	if done.Left == 0 {
		fmt.Fprintf(out, "%s is complete, with %d.\n", f.output, done.Total)
		return
	}
	fmt.Fprintf(out, "This shard is done; %s still waits for %d of %d from other shards.\n", f.output, done.Left, done.Total)
}
