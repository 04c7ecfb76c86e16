package catalog

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/photoz/photoz/setting"
)

func TestAnOptionThatNoFileHeedsIsAnError(t *testing.T) {
	folder(t, map[string]string{"in.csv": first})
	for _, name := range []string{"t.parquet", "t.arrow", "t.arrows", "t.fits", "t.ecsv"} {
		batches := must(Open([]string{"in.csv"}, Options{})).Batches(nil)
		for batch, err := range batches {
			must(0, errors.Join(err, save(name, batch)))
		}
	}
	for _, c := range []struct {
		options Options
		name    setting.Name
		heeded  string
	}{
		{Options{HDU: "1"}, "HDU", "t.fits"},
		{Options{Names: []string{"a", "b"}}, "Names", "in.csv t.ecsv"},
		{Options{Delimiter: Comma}, "Delimiter", "in.csv"},
		{Options{Decimal: DecimalPoint}, "Decimal", "in.csv"},
	} {
		for _, name := range must(filepath.Glob("*")) {
			_, err := Open([]string{name}, c.options)
			named, _ := errors.AsType[*setting.Error](err)
			refused := errors.Is(err, ErrOption) && fmt.Sprint(named.Choices()) == "["+string(c.name)+"]"
			if heeded := strings.Contains(c.heeded, name); heeded && err != nil || !heeded && !refused {
				t.Errorf("%s on %s: %v", c.name, name, err)
			}
		}
		if _, err := Open([]string{"t.parquet", "t.fits", "in.csv"}, c.options); err != nil {
			t.Errorf("%s on files of several formats: %v", c.name, err)
		}
	}
}

func TestAGivenDelimiterBeatsASpreadsheetsOwn(t *testing.T) {
	folder(t, map[string]string{"in.csv": "sep=,\na;b\n1;2\n"})
	if got := show([]string{"in.csv"}, Options{Delimiter: Semicolon}); got != "a:int64[1] b:int64[2]" {
		t.Error(got)
	}
}
