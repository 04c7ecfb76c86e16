package catalog

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/photoz/photoz/internal/shareddata"
)

const first, second = "a,b\n1,2\n", "a,b\n3,4\n"

func TestEachCatalogueOfAFolderIsReadOnceOrNamed(t *testing.T) {
	const one, both = "a:int64[1] b:int64[2]", "a:int64[1 3] b:int64[2 4]"
	for _, c := range []struct{ name, content, want string }{
		{"y.cat", "a b\n3 4\n", both},
		{"y.txt", "# made by hand\na b\n3 4\n", both},
		{"y.tab.gz", compress("a\tb\n3\t4\n"), both},
		{"y_000000", second, both},
		{"x/y.CSV", second, "a:int64[3 1] b:int64[4 2]"},
		{"x.csv.gz", compress(first), one},
		{"x.csv~", first, one},
		{"notes.txt", "Observed in 2019, over 3 nights in good seeing.\n", one},
		{"README", "1 2 3\n", one},
		{"plot.png", "\x89PNG\x00\x00\x00", one},
		{"info.json", "{\n \"rows\": [\n  1,\n  2\n ]\n}\n", one},
		{"DONE", "", one},
		{"_state.csv", second, one},
		{".y.csv", second, one},
		{"_tmp/y.csv", second, one},
		{"x.csv.gz", compress(second), "x.csv.gz: it may hold the same rows as x.csv"},
		{"x.csv.bak", second, "x.csv.bak: it may hold the same rows as x.csv"},
		{"x.tsv", "a\tb\n1\t2\n", "x.tsv: it may hold the same rows as x.csv"},
		{"y.csv.bz2", "BZh91AY&SY", "y.csv.bz2: bzip2 is not read"},
		{"y.csv.lz4", "\x04\x22\x4d\x18\x01\x02", "y.csv.lz4: this is not Parquet"},
		{"y.vot", "<?xml version='1.0'?><VOTABLE>", "y.vot: VOTable is not read"},
		{"y.h5", hdf5Magic, "y.h5: HDF5 is not read"},
		{"y.json", `[{"a": 3, "b": 4}]`, "y.json: JSON is not read"},
		{"y.csv.part", second, "y.csv.part: the name is that of an unfinished download"},
		{"_delta_log/0.json", "{}", ".: this is a Delta Lake table"},
	} {
		folder(t, map[string]string{"x.csv": first, c.name: c.content})
		if got := show([]string{"."}, Options{}); !strings.HasPrefix(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.name, got, c.want)
		}
	}
	folder(t, map[string]string{"none/README.txt": "hello"})
	_, err := Open([]string{"none"}, Options{})
	if failure, ok := errors.AsType[*FileError](err); !ok || failure.Name != "none" || !errors.Is(err, ErrFolder) {
		t.Error(err)
	}
}

func TestLinks(t *testing.T) {
	const one = "a:int64[1] b:int64[2] k:int64[1]"
	for _, c := range []struct{ link, target, want string }{
		{"set/a.csv", "k=1/x.csv", one},
		{"set/current", "k=1", one},
		{"set/k=1/loop", "..", one},
		{"set/more", "../other", "a:int64[1 3] b:int64[2 4] k:int64[1 <nil>]"},
		{"set/k=2", "k=1", "it is the same as"},
		{"set/up", "..", "the link leads to a folder above"},
		{"set/gone.csv", "absent.csv", "gone.csv: "},
	} {
		folder(t, map[string]string{"set/k=1/x.csv": first, "other/y.csv": second})
		if err := os.Symlink(c.target, c.link); err != nil {
			t.Skip(err)
		}
		if got := show([]string{"set"}, Options{}); !strings.Contains(got, c.want) {
			t.Errorf("%s:\n got %s\nwant %s", c.link, got, c.want)
		}
	}
}

func TestAFileThatIsNamedTwiceIsReadOnce(t *testing.T) {
	folder(t, map[string]string{"set/x.csv": first, "set/x.csv.gz": compress(first)})
	must(0, os.Link("set/x.csv", "hard.csv"))
	paths := []string{"set/x.csv", "set/x.csv.gz", "set", "./set/x.csv", "hard.csv"}
	if got := show(paths, Options{}); got != "a:int64[1] b:int64[2]" {
		t.Error(got)
	}
	if err := must(Open(paths, Options{})).CheckNotInput("set/x.csv.gz"); !errors.Is(err, ErrOverwrite) {
		t.Errorf("the copy may be overwritten: %v", err)
	}
}

func TestHiveKeysBecomeColumns(t *testing.T) {
	folder(t, map[string]string{
		"v=1/tract=-5/field=a%2Fb/p.csv":                     "a\n1\n2\n",
		"v=1/tract=7/field=007/p.csv":                        "a\n3\n",
		"v=1/tract=__HIVE_DEFAULT_PARTITION__/field=8/p.csv": "a\n3\n",
		"own/_a=1/a=5/p.csv":                                 "a\n5\n",
	})
	for _, c := range []struct{ paths, columns, want string }{
		{"v=1", "", `a:int64[1 2 3 3] tract:int64[-5 -5 7 <nil>] field:utf8["a/b" "a/b" "007" "8"]`},
		{"v=1", "tract", "tract:int64[-5 -5 7 <nil>]"},
		{"v=1", "a", "a:int64[1 2 3 3]"},
		{"v=1/tract=7 v=1/tract=-5", "tract", "tract:int64[7 -5 -5]"},
		{"v=1/tract=7/field=007/p.csv", "", "a:int64[3]"},
		{"own", "", "a:int64[5] _a:int64[1]"},
	} {
		var columns []string
		if c.columns != "" {
			columns = []string{c.columns}
		}
		if got := show(strings.Fields(c.paths), Options{}, columns...); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.paths, got, c.want)
		}
	}
	files := must(Open([]string{"v=1"}, Options{})).Files()
	want := Location{
		Root: must(filepath.Abs("v=1")), Path: filepath.FromSlash("tract=7/field=007/p.csv"),
		Keys: []Key{{Name: "tract", Value: "7"}, {Name: "field", Value: "007"}},
	}
	if got := files[1].Location(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	if must(files[1].Digest()) == must(files[2].Digest()) {
		t.Error("the rows of two partitions have one identity")
	}
}

func TestHATS(t *testing.T) {
	whole := map[string]string{
		"all/collection.properties":                      "hats_primary_table_url=https\\://example.org/all/main\n",
		"all/main/hats.properties":                       "obs_collection=main\n",
		"all/main/partition_info.csv":                    "Norder,Npix\n1,4\n1,5\n",
		"all/main/skymap.fits":                           "SIMPLE  =",
		"all/main/dataset/data_thumbnail.parquet":        "PAR1",
		"all/main/dataset/Norder=1/Dir=0/Npix=4/0.csv":   "id\n1\n2\n",
		"all/main/dataset/Norder=1/Dir=0/Npix=5.csv":     "id\n3\n",
		"all/margin/properties":                          "obs_collection=margin\ndataproduct_type=margin\n",
		"all/margin/dataset/Norder=1/Dir=0/Npix=4/0.csv": "id\n3\n",
	}
	const rows = "id:int64[1 2 3]"
	for _, c := range []struct{ path, without, with, want string }{
		{path: "all", want: rows},
		{path: ".", want: rows},
		{path: "all/main", want: rows},
		{path: "all/main/dataset", want: rows},
		{path: "all/margin", want: "id:int64[3]"},
		{path: "all", without: "all/collection.properties", want: rows},
		{path: "all/main/dataset", without: "all/main/hats.properties", want: rows},
		{path: "all", without: "all/main/hats.properties", want: "is not in its folder"},
		{path: "all", without: "all/main/dataset/Norder=1/Dir=0/Npix=5.csv", want: "it lists the pixel Norder=1, Npix=5, which is not there"},
		{path: "all/main/dataset", without: "all/main/dataset/Norder=1/Dir=0/Npix=5.csv", want: "id:int64[1 2]"},
		{path: "all", with: "all/main/dataset/Norder=0/Dir=0/Npix=1.csv", want: "it does not list Norder=0/Dir=0/Npix=1.csv"},
	} {
		files := maps.Clone(whole)
		if delete(files, c.without); c.with != "" {
			files[c.with] = "id\n1\n"
		}
		folder(t, files)
		if got := show([]string{c.path}, Options{}); got != c.want && (strings.HasPrefix(c.want, "id:") || !strings.Contains(got, c.want)) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
	folder(t, whole)
	for _, path := range []string{"all", "all/main", "all/main/dataset"} {
		got := must(Open([]string{path}, Options{})).Location()
		if !got.HATS || got.Root != must(filepath.Abs("all/main")) || filepath.ToSlash(got.Path) != "dataset/Norder=1/Dir=0/Npix=4/0.csv" || len(got.Keys) != 3 {
			t.Errorf("%s: %+v", path, got)
		}
	}
}

func TestPublishedHATSCollection(t *testing.T) {
	source := must(Open([]string{shareddata.Path(t, "other_tools/hats_collection")}, Options{}))
	if source.Rows() != 131 || source.Schema().NumFields() != 6 { // as its properties and _common_metadata state
		t.Errorf("%d rows of %s", source.Rows(), source.Schema())
	}
}
