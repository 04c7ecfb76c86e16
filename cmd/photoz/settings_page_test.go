package main

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

var updateSettings = flag.Bool("update-settings", false, "rewrite the flag tables of docs/settings.md")

func TestSettingsPage(t *testing.T) {
	const path, marker = "../../docs/settings.md", "generated from the flags. -->\n"
	file, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	prose, tables, found := strings.Cut(strings.ReplaceAll(string(file), "\r\n", "\n"), marker)
	switch want := flagTables(); {
	case !found:
		t.Fatalf("%s has lost the comment that ends in %q", path, marker)
	case *updateSettings:
		if err := os.WriteFile(path, []byte(prose+marker+want), 0o644); err != nil {
			t.Fatal(err)
		}
	case tables != want:
		t.Error("docs/settings.md is out of date: run go test ./cmd/photoz -run TestSettingsPage -update-settings")
	}
}

func TestSettingsPageExampleIsAccepted(t *testing.T) {
	page, err := os.ReadFile("../../docs/settings.md")
	if err != nil {
		t.Fatal(err)
	}
	_, example, _ := strings.Cut(string(page), "```yaml")
	example, _, _ = strings.Cut(example, "```")
	inFolderWith(t, map[string]string{"photoz.yaml": example})
	for name, want := range map[string][2]string{
		"publish": {"run", "007"},
		"serve":   {"keep", "[id,z_spec]"},
		"export":  {"topic", "redshifts"},
		"train":   {"filter", "[y=curves/y.res,N=curves/narrow.res]"},
	} {
		root := newRootCommand()
		cmd, _, err := root.Find([]string{name})
		if err == nil {
			err = cmp.Or(root.PersistentFlags().Set("config", "photoz.yaml"), root.PersistentPreRunE(cmd, nil))
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := cmd.Flag(want[0]).Value.String(); got != want[1] {
			t.Errorf("%s --%s is %q, want %q", name, want[0], got, want[1])
		}
	}
}

// flagTables lists each flag once, under the set of commands that have it.
func flagTables() string {
	users := map[string][]string{}
	for _, cmd := range newRootCommand().Commands() {
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			if !f.Hidden {
				users[flagRow(f)] = append(users[flagRow(f)], "`"+cmd.Name()+"`")
			}
		})
	}
	tables := map[string]string{}
	for _, row := range slices.Sorted(maps.Keys(users)) {
		tables[strings.Join(users[row], ", ")] += row
	}
	var page strings.Builder
	page.WriteString("\n## Flags\n\nEach is listed once, under the commands that share it. `photoz COMMAND --help` lists all of one command's.\n")
	for _, title := range slices.SortedFunc(maps.Keys(tables), func(a, b string) int {
		return cmp.Or(strings.Count(a, ",")-strings.Count(b, ","), strings.Compare(a, b))
	}) {
		fmt.Fprintf(&page, "\n### %s\n\n| flag | default | meaning |\n|---|---|---|\n%s", title, tables[title])
	}
	return page.String()
}

func flagRow(f *pflag.Flag) string {
	argument, usage := pflag.UnquoteUsage(f)
	name := "`" + strings.TrimSpace("--"+f.Name+" "+argument) + "`"
	if f.Shorthand != "" {
		name += ", `-" + f.Shorthand + "`"
	}
	fallback := ""
	if !slices.Contains([]string{"", "false", "0", "0s", "[]"}, f.DefValue) {
		fallback = "`" + f.DefValue + "`"
	}
	plain := strings.NewReplacer("|", `\|`, "*", `\*`, "<", `\<`, "\n", " ")
	return fmt.Sprintf("| %s | %s | %s |\n", strings.ReplaceAll(name, "|", `\|`), fallback, plain.Replace(usage))
}
