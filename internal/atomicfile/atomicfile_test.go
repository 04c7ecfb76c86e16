package atomicfile

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, path, text string) *File {
	t.Helper()
	f, err := Create(path)
	must(t, err)
	_, err = f.Write([]byte(text))
	must(t, err)
	return f
}

func expect(t *testing.T, path, text string, entries int) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	found, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	if string(data) != text || len(found) != entries {
		t.Errorf("%s holds %q among %v, want %q among %d", path, data, found, text, entries)
	}
}

func TestOldContentStaysUntilCommit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.parquet")
	must(t, os.WriteFile(path, []byte("old"), 0o600))

	start(t, path, "abandoned").Discard()
	expect(t, path, "old", 1)

	f := start(t, path, "new")
	expect(t, path, "old", 2)
	if unfinished, _ := filepath.Glob(filepath.Join(filepath.Dir(path), UnfinishedPattern)); len(unfinished) != 1 {
		t.Errorf("unfinished files: %v", unfinished)
	}
	must(t, f.Commit())
	f.Discard()
	expect(t, path, "new", 1)
	info, err := os.Stat(path)
	must(t, err)
	if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		t.Errorf("a private file became %v", info.Mode())
	}
}

func TestLinkIsFollowed(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	must(t, os.WriteFile(target, nil, 0o600))
	if err := os.Symlink(target, link); err != nil {
		t.Skip(err)
	}
	must(t, start(t, link, "new").Commit())
	expect(t, target, "new", 1)
}

func TestUnusablePaths(t *testing.T) {
	dir := t.TempDir()
	for path, want := range map[string]string{dir: "is a folder", filepath.Join(dir, "absent", "out"): "does not exist"} {
		if _, err := Create(path); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
