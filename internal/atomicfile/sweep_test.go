//go:build unix

package atomicfile

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

const outputVariable = "ATOMICFILE_TEST_OUTPUT"

// writeInChild returns a process that is part-way through writing path, and commits once its input is closed.
func writeInChild(t *testing.T, path string) (*exec.Cmd, io.Closer) {
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestOnlyAKilledRunIsCleanedUp$")
	child.Env = append(os.Environ(), outputVariable+"="+path)
	in, err := child.StdinPipe()
	must(t, err)
	out, err := child.StdoutPipe()
	must(t, err)
	must(t, child.Start())
	_, err = bufio.NewReader(out).ReadString('\n')
	must(t, err)
	return child, in
}

func TestOnlyAKilledRunIsCleanedUp(t *testing.T) {
	if path := os.Getenv(outputVariable); path != "" {
		f := start(t, path, "child")
		fmt.Println("started")
		_, _ = io.ReadAll(os.Stdin)
		must(t, f.Commit())
		return
	}
	dir := t.TempDir()
	live, finish := writeInChild(t, filepath.Join(dir, "live"))
	killed, _ := writeInChild(t, filepath.Join(dir, "killed"))
	must(t, killed.Process.Kill())
	_ = killed.Wait()

	must(t, start(t, filepath.Join(dir, "next"), "next").Commit())
	must(t, finish.Close())
	must(t, live.Wait())
	expect(t, filepath.Join(dir, "live"), "child", 2)
}

func TestAnotherMachinesFileIsLeftUntilItIsOld(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, days := range map[string]int{".photoz-0-new.tmp": 1, ".photoz-0-old.tmp": 8, "mine.tmp": 8} {
		must(t, os.WriteFile(name, nil, 0o600))
		must(t, os.Chtimes(name, time.Time{}, time.Now().AddDate(0, 0, -days)))
	}
	start(t, "out", "").Discard()
	if left, _ := filepath.Glob("*"); !slices.Equal(left, []string{".photoz-0-new.tmp", "mine.tmp"}) {
		t.Errorf("left: %v", left)
	}
}
