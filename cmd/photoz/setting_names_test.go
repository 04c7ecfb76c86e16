package main

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/photoz/photoz/config"
	"github.com/photoz/photoz/setting"
)

func TestEverySettingThatAnErrorNamesHasAFlag(t *testing.T) {
	declared := regexp.MustCompile(`setting\.Name(?: += |\()"([^"]+)"`)
	commands, source := newRootCommand().Commands(), os.DirFS("../..")
	err := fs.WalkDir(source, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		text, err := fs.ReadFile(source, path)
		for _, name := range declared.FindAllSubmatch(text, -1) {
			flag := config.FlagOf(setting.Name(name[1]))
			if !slices.ContainsFunc(commands, func(c *cobra.Command) bool { return c.Flags().Lookup(flag) != nil }) {
				t.Errorf("%s: no command has --%s: give %s its flag in config/explain.go", path, flag, name[1])
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
