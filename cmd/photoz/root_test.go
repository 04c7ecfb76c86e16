package main

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/photoz/photoz/internal/kernel"
)

// invoke runs a command line in this process.
func invoke(ctx context.Context, args ...string) (status int, stdout, stderr string) {
	var out, errs strings.Builder
	status = execute(ctx, args, &out, &errs)
	return status, out.String(), errs.String()
}

func mustRun(t *testing.T, line string) {
	t.Helper()
	if status, _, stderr := invoke(t.Context(), strings.Fields(line)...); status != 0 {
		t.Fatalf("%s: status %d, %s", line, status, stderr)
	}
}

// inFolderWith moves the test into a new folder that holds the given files.
func inFolderWith(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

const scoredRows = "z_spec,other,z_phot\n1,2,1\n1,2,1.02\n1,2,1.04\n"

func TestExitStatusAndMessage(t *testing.T) {
	inFolderWith(t, map[string]string{"a.csv": scoredRows, "raw.csv": "id,mag_r\n1,20\n", "bad.yaml": "jsn: true", "old.html": "kept"})
	for _, c := range []struct {
		args   string
		status int
		want   string
	}{
		{"evalaute", exitUsage, "Did you mean this?\n\tevaluate"},
		{"evaluate", exitUsage, "See 'photoz evaluate --help'"},
		{"evaluate a.csv --jsno", exitUsage, "did you mean --json?"},
		{"evaluate a.csv --config bad.yaml", exitUsage, "bad.yaml, line 1"},
		{"evaluate a.csv --config absent.yaml", exitUsage, "absent.yaml"},
		{"evaluate absent.csv", exitFailure, "absent.csv"},
		{"evaluate raw.csv --report old.html", exitFailure, "raw.csv: there is no z_phot column"},
		{"evaluate --report raw.csv a.csv", exitFailure, "ending in .html"},
	} {
		status, stdout, stderr := invoke(t.Context(), strings.Fields(c.args)...)
		if status != c.status || stdout != "" || strings.Count(stderr, "photoz: ") != 1 || !strings.Contains(stderr, c.want) {
			t.Errorf("%s: got status %d, %q and %q; want %d and %q", c.args, status, stdout, stderr, c.status, c.want)
		}
	}

	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	if status, _, stderr := invoke(interrupted, "evaluate", "a.csv", "--report", "old.html"); status != exitInterrupted {
		t.Errorf("an interrupted run gave status %d and %q", status, stderr)
	}
	left, _ := filepath.Glob("*")
	if page, _ := os.ReadFile("old.html"); string(page) != "kept" || len(left) != 4 {
		t.Errorf("failed runs left the page %.20q and the files %q", page, left)
	}
}

func TestSettingsReachACommand(t *testing.T) {
	inFolderWith(t, map[string]string{"a.csv": scoredRows, "s.yaml": "brokers: unused\nevaluate: {json: yes, z-column: z_spec}"})
	t.Setenv("PHOTOZ_Z_COLUMN", "other")
	_, stdout, stderr := invoke(t.Context(), "--config", "s.yaml", "evaluate", "a.csv")
	var got struct {
		Truth string `json:"truth_column"`
	}
	if err := json.Unmarshal([]byte(stdout), &got); err != nil || got.Truth != "other" {
		t.Errorf("got %q and %q: %v", stdout, stderr, err)
	}
}

// The kernels are chosen as the process starts, so the test runs itself again.
func TestUnknownKernelIsRefused(t *testing.T) {
	if os.Getenv(kernel.Variable) != "mmx" {
		again := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		again.Env = append(os.Environ(), kernel.Variable+"=mmx")
		if output, err := again.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	} else if status, _, stderr := invoke(t.Context(), "inspect", "sdss"); status != exitUsage || !strings.Contains(stderr, `PHOTOZ_KERNEL is "mmx"`) {
		t.Errorf("got status %d and %q", status, stderr)
	}
}

func TestVersionAndCompletion(t *testing.T) {
	t.Setenv("PHOTOZ_MISSPELT", "1")
	for args, want := range map[string]string{
		"--version":                kernel.Path() + " kernels",
		"completion bash":          "__start_photoz",
		"__complete evaluate --js": "--json",
		"help evaluate":            "--report",
	} {
		if status, stdout, _ := invoke(t.Context(), strings.Fields(args)...); status != 0 || !strings.Contains(stdout, want) {
			t.Errorf("%s: got status %d and %.200q, want %q", args, status, stdout, want)
		}
	}
}

func TestExamplesUseRealFlags(t *testing.T) {
	root, longFlag := newRootCommand(), regexp.MustCompile(`\s--([a-z0-9-]+)`)
	for _, cmd := range append(root.Commands(), root) {
		if cmd.Example == "" && !cmd.Hidden {
			t.Errorf("%s has no example", cmd.Name())
		}
		for _, line := range regexp.MustCompile(`photoz ([a-z]+)([^|&\n]*)`).FindAllStringSubmatch(strings.ReplaceAll(cmd.Example, "\\\n", ""), -1) {
			shown, _, err := root.Find(line[1:2])
			if err != nil {
				t.Fatal(err)
			}
			for _, name := range longFlag.FindAllStringSubmatch(line[2], -1) {
				if shown.Flag(name[1]) == nil {
					t.Errorf("%q: there is no --%s", line[0], name[1])
				}
			}
		}
	}
}
