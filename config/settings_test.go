package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/photoz/photoz/config"
)

func ExampleApply() {
	flags := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	model := flags.String("model", "", "")
	workers := flags.Int("workers", 1, "")
	if err := flags.Parse([]string{"--model", "sdss"}); err != nil {
		panic(err)
	}
	err := config.Apply("serve", config.Sources{
		Commands: map[string]*pflag.FlagSet{"serve": flags},
		Environ:  []string{"PHOTOZ_MODEL=ubvrih", "PHOTOZ_WORKERS=8"},
	})
	fmt.Println(*model, *workers, err)
	// Output: sdss 8 <nil>
}

func twoCommands() map[string]*pflag.FlagSet {
	serve := pflag.NewFlagSet("serve", pflag.ContinueOnError)
	for _, name := range []string{"model", "run", "dead-letter", "sasl-password"} {
		serve.String(name, "", "")
	}
	serve.Int("workers", 1, "")
	serve.Bool("drain", false, "")
	serve.StringSlice("keep", nil, "")
	serve.StringArray("filter", nil, "")
	train := pflag.NewFlagSet("train", pflag.ContinueOnError)
	train.Uint64("seed", 0, "")
	train.Int("workers", 1, "")
	return map[string]*pflag.FlagSet{"serve": serve, "train": train}
}

// serveSettings resolves the settings of "serve" and lists those that were set.
func serveSettings(t *testing.T, args, environ, yaml string) (string, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "photoz.yaml")
	if err := os.WriteFile(path, []byte(yaml), 0o600); err != nil {
		t.Fatal(err)
	}
	commands := twoCommands()
	flags := commands["serve"]
	if err := flags.Parse(strings.Fields(args)); err != nil {
		return "", config.ExplainFlagError(flags, err)
	}
	err := config.Apply("serve", config.Sources{
		Commands: commands,
		Environ:  append(strings.Fields(environ), "PHOTOZ_CONFIG="+path),
	})
	var set []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			set = append(set, flag.Name+"="+flag.Value.String())
		}
	})
	return strings.Join(set, " "), err
}

func TestSettingsResolve(t *testing.T) {
	const kubernetes = "PHOTOZ_SERVICE_HOST=127.0.0.1 PHOTOZ_SERVICE_PORT=80 PHOTOZ_SERVICE_PORT_METRICS=80 " +
		"PHOTOZ_PORT=tcp://127.0.0.1:80 PHOTOZ_PORT_80_TCP=tcp://127.0.0.1:80 PHOTOZ_PORT_80_TCP_PROTO=tcp " +
		"PHOTOZ_METRICS_SERVICE_HOST=127.0.0.1 PHOTOZ_METRICS_PORT=tcp://127.0.0.1:80"
	for _, c := range []struct{ name, args, environ, yaml, want string }{
		{"flag first", "--workers 4", "PHOTOZ_WORKERS=3", "workers: 2", "workers=4"},
		{"then the variable", "", "PHOTOZ_WORKERS=3", "serve: {workers: 2}", "workers=3"},
		{"then the section", "", "", "serve: {workers: 5}\nworkers: 2\ntrain: {workers: 9}", "workers=5"},
		{"then the top", "", "", "workers: 2\nseed: 7\ntrain: {workers: 9}", "workers=2"},
		{"lists do not add up", "", "PHOTOZ_KEEP=a,b", "keep: [c]", "keep=[a,b]"},
		{"an empty variable is unset", "", "PHOTOZ_WORKERS=", "workers: 2", "workers=2"},
		{"an empty key is unset", "", "", "workers:\nserve:\nrun: null", ""},
		{"an empty file", "", "", "# nothing\n---\n", ""},
		{"others' variables", "", kubernetes + " PHOTOZ_KERNEL=avx2 PHOTOZ_SEED=1 HOME=/", "", ""},
		{"text stays text", "", "", "run: 007\nkeep: [y, N, 1e3, 'a,b']\nmodel: 2024-01-02", `keep=[y,N,1e3,"a,b"] model=2024-01-02 run=007`},
		{"a mapping keeps its order", "", "", "filter:\n  y: y.res\n  N: n.res\n  a.b: 010", "filter=[y=y.res,N=n.res,a.b=010]"},
		{"commas in text", "", "PHOTOZ_FILTER=u=1,g=2", "keep: id, ra", "filter=[u=1,g=2] keep=[id,ra]"},
		{"underscores and switches", "", "", "dead_letter: bad\ndrain: Yes", "dead-letter=bad drain=true"},
		{"aliases", "", "", "run: &x a\nmodel: *x", "model=a run=a"},
		{"saved on Windows", "", "", "\ufeffrun: a\r\nworkers: 2\r\n", "run=a workers=2"},
		{"JSON", "", "", `{"serve": {"drain": true}}`, "drain=true"},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got, err := serveSettings(t, c.args, c.environ, c.yaml); err != nil || got != c.want {
				t.Errorf("got %q, %v; want %q", got, err, c.want)
			}
		})
	}
}

func TestSettingsRefused(t *testing.T) {
	for _, c := range []struct{ args, environ, yaml, want string }{
		{"--wokers 2", "", "", "unknown flag --wokers (did you mean --workers?)"},
		{"-workers 2", "", "", "did you mean --workers?"},
		{"--dead_letter x", "", "", "did you mean --dead-letter?"},
		{"--workers two", "", "", `--workers: found "two", expected a whole number`},
		{"", "PHOTOZ_WOKERS=2", "", "PHOTOZ_WOKERS is not a setting of photoz (did you mean PHOTOZ_WORKERS?)"},
		{"", "PHOTOZ_KERNAL=avx2", "", "did you mean PHOTOZ_KERNEL?"},
		{"", "PHOTOZ_PORT=80", "", "PHOTOZ_PORT is not a setting"},
		{"", "PHOTOZ_DRAIN=maybe", "", `PHOTOZ_DRAIN: found "maybe", expected true or false`},
		{"", "", "run: a\nwokers: 2", `line 2: "wokers" is not a setting of photoz (did you mean "workers"?)`},
		{"", "", "serv: {workers: 2}", `did you mean "serve"?`},
		{"", "", "train: {sead: 2}", `"sead" is not a setting of train (did you mean "seed"?)`},
		{"", "", "serve: {seed: 2}", `"seed" is not a setting of serve`},
		{"", "", "workers: 2\nworkers: 3", "line 2: workers is set twice"},
		{"", "", "run: a\n---\nrun: b", "a second document"},
		{"", "", "workers: 1.5", `line 1: workers: found "1.5"`},
		{"", "", "model: [a, b]", "takes one value"},
		{"", "", "keep: [[a]]", "an item is itself a list"},
		{"", "", "serve:\n\tworkers: 2", "indent with spaces"},
		{"", "", strings.Repeat("#", 2<<20), "over 1 MiB"},

		{"--sasl-pasword=hunter2", "", "", "did you mean --sasl-password?"},
		{"-sasl-password=hunter2", "", "", "did you mean --sasl-password?"},
		{"---sasl-password=hunter2", "", "", "did you mean --sasl-password?"},
		{"", "PHOTOZ_SASL_PASWORD=hunter2", "", "did you mean PHOTOZ_SASL_PASSWORD?"},
		{"", "", "sasl-password:hunter2", "a space after the colon"},
		{"", "", "{sasl-password:hunter2}", "is not a setting"},
		{"", "", "sasl-password: *hunter2", "in quotes"},
		{"", "", "sasl-password: !hunter2", "in quotes"},
		{"", "", "sasl-password: &hunter2", "in quotes"},
		{"", "", "sasl-password: [hunter2]", "in quotes"},
		{"", "", "sasl-password: @hunter2", "in quotes"},
	} {
		_, err := serveSettings(t, c.args, c.environ, c.yaml)
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s %s %.40q: got %v, want %q and no password", c.args, c.environ, c.yaml, err, c.want)
		}
	}
}

func FuzzSettingsFile(f *testing.F) {
	f.Add("workers: 2\nserve:\n  keep: &k [a, b]\n  filter: {u: x}\ntrain: *k\n")
	f.Add("serve: &a {serve: *a}\n")
	f.Fuzz(func(t *testing.T, yaml string) {
		if _, err := serveSettings(t, "", "", yaml); err != nil && !strings.Contains(err.Error(), "photoz.yaml") {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
