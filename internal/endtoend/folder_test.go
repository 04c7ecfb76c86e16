//go:build unix

package endtoend

import (
	"flag"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/photoz/photoz/catalog"
)

var files = flag.Int("files", 120, "files of the folder that is estimated in shards")

func tilePath(i int) string { return fmt.Sprintf("tract=%d/patch=%d/part.parquet", i/20, i%20) }

// splitIntoTiles makes one.parquet, and the same rows as the folder tiles. It returns the tile of each id.
func (s *site) splitIntoTiles() map[int64]int {
	s.run("simulate", "--survey", "sdss", "--rows", *rows, "-o", "one.parquet")
	source := must(catalog.Open([]string{filepath.Join(s.dir, "one.parquet")}, catalog.Options{}))
	defer source.Close()
	tileOf, size := map[int64]int{}, *rows / *files
	var out *catalog.Output
	for batch, err := range source.Batches(nil) {
		must(0, err)
		for start := 0; start < int(batch.NumRows()); {
			tile, used := len(tileOf)/size, len(tileOf)%size
			if used == 0 {
				path := filepath.Join(s.dir, "tiles", tilePath(tile))
				must(0, os.MkdirAll(filepath.Dir(path), 0o750))
				out = must(catalog.Create(path, batch.Schema()))
			}
			end := min(start+size-used, int(batch.NumRows()))
			slice := batch.NewSlice(int64(start), int64(end))
			must(0, out.Write(slice))
			for _, id := range integers(slice, "id") {
				tileOf[id] = tile
			}
			slice.Release()
			if start = end; len(tileOf)%size == 0 {
				must(0, out.Commit())
			}
		}
		batch.Release()
	}
	return tileOf
}

func integers(batch arrow.RecordBatch, name string) []int64 {
	return batch.Column(batch.Schema().FieldIndices(name)[0]).(*array.Int64).Int64Values()
}

// eachResult gives the id and z_phot of each row of a file.
func (s *site) eachResult(path string, visit func(id int64, z string)) {
	source := must(catalog.Open([]string{filepath.Join(s.dir, path)}, catalog.Options{}))
	defer source.Close()
	for batch, err := range source.Batches(func(*arrow.Schema) ([]string, error) { return []string{"id", "z_phot"}, nil }) {
		must(0, err)
		for i, id := range integers(batch, "id") {
			visit(id, batch.Column(1).ValueStr(i))
		}
		batch.Release()
	}
}

func (s *site) filesUnder(folder, suffix string) (count int) {
	_ = filepath.WalkDir(filepath.Join(s.dir, folder), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.HasSuffix(entry.Name(), suffix) {
			count++
		}
		return nil
	})
	return count
}

func TestShardsThatAreKilledLeaveEachRowOnce(t *testing.T) {
	const shards, kills = 4, 10
	s := newSiteWithoutBroker(t)
	tileOf := s.splitIntoTiles()
	start := func(shard int) *process {
		return s.start("estimate", "tiles", "--model", *model, "--workers", 1, "--shard", fmt.Sprint(shard, "/", shards), "-o", "out/")
	}
	// A shard that ended by itself before the signal is not counted, and all begin again if none is left to kill.
	random, running, struck := rand.New(rand.NewPCG(15, 3)), make([]*process, shards), 0
	for attempt := 0; struck < kills; attempt++ {
		if attempt == 50*kills {
			t.Fatalf("only %d kills found a shard at work", struck)
		}
		if s.filesUnder("out", ".parquet") == *files {
			for _, p := range running {
				p.wait()
			}
			must(0, os.RemoveAll(filepath.Join(s.dir, "out")))
			clear(running)
		}
		for shard, p := range running {
			if p == nil {
				running[shard] = start(shard)
			}
		}
		goal := min(*files, s.filesUnder("out", ".parquet")+1+random.IntN(*files/(kills+5)))
		s.await("more outputs", func() bool { return s.filesUnder("out", ".parquet") >= goal })
		time.Sleep(time.Duration(random.IntN(2000)) * time.Microsecond)
		shard := random.IntN(shards)
		_ = running[shard].cmd.Process.Kill()
		if <-running[shard].exited; running[shard].cmd.ProcessState.Sys().(syscall.WaitStatus).Signaled() {
			running[shard] = start(shard)
			struck++
		}
	}
	var logs string
	for _, p := range running {
		logs += p.wait().log()
	}
	if !strings.Contains(logs, "is complete") || s.filesUnder("out", "_SUCCESS") != 1 || s.filesUnder("out", "") != *files+1 {
		t.Errorf("the folder has %d files, %d of them temporary, after:\n%s", s.filesUnder("out", ""), s.filesUnder("out", ".tmp"), logs)
	}

	s.run("estimate", "one.parquet", "--model", *model, "-o", "whole.parquet")
	want := map[int64]string{}
	s.eachResult("whole.parquet", func(id int64, z string) { want[id] = z })
	for tile := range *files {
		s.eachResult(filepath.Join("out", tilePath(tile)), func(id int64, z string) {
			if want[id] != z || tileOf[id] != tile {
				t.Fatalf("row %d is in tile %d with z %s; want it once, in tile %d, with z %q", id, tile, z, tileOf[id], want[id])
			}
			delete(want, id)
		})
	}
	if len(want) > 0 {
		t.Errorf("%d rows are missing", len(want))
	}
}
