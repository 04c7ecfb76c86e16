package main

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/photoz/photoz/internal/shareddata"
)

var (
	shownCommand = regexp.MustCompile(`(?m)^ *(?:photoz|go run \./cmd/photoz) ([^#&|>\n]*)`)
	shownLink    = regexp.MustCompile(`\]\(([^):#]+)[)#]`)
)

func readPage(t *testing.T, path string) string {
	t.Helper()
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(page)
}

// commandsOn lists the command lines in a page's code, which is fenced or indented.
func commandsOn(page string) (lines []string) {
	fenced := false
	for line := range strings.Lines(page) {
		fenced = fenced != strings.HasPrefix(line, "```")
		if match := shownCommand.FindStringSubmatch(line); match != nil && (fenced || line[0] == ' ') {
			lines = append(lines, strings.ReplaceAll(match[1], "'", ""))
		}
	}
	return lines
}

func TestManualUsesRealFlagsAndLinks(t *testing.T) {
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatal(pages, err)
	}
	for _, path := range append(pages, "../../README.md") {
		page := readPage(t, path)
		for _, line := range commandsOn(page) {
			cmd, args, err := newRootCommand().Find(strings.Fields(line))
			if err == nil {
				err = cmd.ParseFlags(args)
			}
			if err != nil {
				t.Errorf("%s: photoz %s: %v", path, line, err)
			}
		}
		for _, link := range shownLink.FindAllStringSubmatch(page, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(path), link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
}

// follow runs a page's commands in order, with training cut short.
func follow(t *testing.T, name string, files map[string]string) {
	t.Helper()
	lines := commandsOn(readPage(t, filepath.Join("../..", name)))
	inFolderWith(t, files)
	for _, line := range lines {
		switch {
		case strings.Contains(line, "--recipe paper"):
			line += " --iterations 5"
		case strings.HasPrefix(line, "train") && !strings.HasPrefix(line, "train -"):
			line += " --epochs 1"
		case strings.HasPrefix(line, "demo"):
			line += " --rows 1000"
		}
		mustRun(t, line)
		if _, rest, ok := strings.Cut(line, " -o "); ok {
			if _, err := os.Stat(strings.Fields(rest)[0]); err != nil {
				t.Errorf("photoz %s: %v", line, err)
			}
		}
	}
	if len(lines) < 3 {
		t.Errorf("%s shows only %q", name, lines)
	}
}

func TestReadme(t *testing.T) { follow(t, "README.md", nil) }

func TestTrainingPage(t *testing.T) {
	if testing.Short() {
		t.Skip("it trains five models")
	}
	follow(t, "docs/training.md", nil)
}

func TestTutorial(t *testing.T) {
	follow(t, "docs/tutorial.md", map[string]string{"galaxies.csv": readPage(t, shareddata.Path(t, "as_published/skyserver_modelmag.csv"))})
}
