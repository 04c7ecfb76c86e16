package atomicfile

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"
)

// A run holds a lock on its unfinished file, which the system drops when the run is killed. A shared disk
// may not show one machine's locks to another, so another machine's file must also have lain untouched this long.
const otherMachineAge = 7 * 24 * time.Hour

// ownPrefix starts the names of this machine's unfinished files.
var ownPrefix = sync.OnceValue(func() string {
	host, _ := os.Hostname()
	sum := sha256.Sum256([]byte(host))
	return fmt.Sprintf("%s%x-", unfinishedPrefix, sum[:4])
})

// swept holds a *sync.Once for each folder, so that many outputs do not list it many times.
var swept sync.Map

func sweepOnce(dir string) {
	if full, err := filepath.Abs(dir); err == nil {
		once, _ := swept.LoadOrStore(full, new(sync.Once))
		once.(*sync.Once).Do(func() { Sweep(dir, time.Now().Add(-otherMachineAge)) })
	}
}

// Sweep removes the unfinished files of killed runs: this machine's, and those of others that were last written
// before the given time. One that cannot be removed is no reason to fail this run.
func Sweep(dir string, before time.Time) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if unfinished, _ := filepath.Match(UnfinishedPattern, entry.Name()); !unfinished || !entry.Type().IsRegular() {
			continue
		}
		info, err := entry.Info()
		if err == nil && (strings.HasPrefix(entry.Name(), ownPrefix()) || info.ModTime().Before(before)) {
			removeUnlocked(filepath.Join(dir, entry.Name()))
		}
	}
}
