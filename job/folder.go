package job

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/photoz/photoz/catalog"
	"github.com/photoz/photoz/job/internal/outfolder"
	"github.com/photoz/photoz/model"
	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/setting"
)

// ErrFolderConflict is an output folder with files from another model, other settings or another input, for [errors.Is].
var ErrFolderConflict = outfolder.ErrConflict

// Shard is one of Count jobs that share the files of an input, in turn. Index counts from 0. The zero value takes all.
type Shard struct{ Index, Count int }

const settingShard setting.Name = "Shard"

// FolderOptions say how [EstimateFolder] reads and runs.
type FolderOptions struct {
	EstimateOptions
	Shard Shard
}

// FolderSummary says what one call of [EstimateFolder] did.
type FolderSummary struct {
	// Counts are of the rows written, without those of HATS margins, which repeat others.
	Counts schema.Counts
	// Written and Kept count the shard's files: those made now, and those that were up to date.
	Written, Kept int
	// Total counts the files of all shards, and Left those that other shards have still to write.
	// If none is left, the folder is complete.
	Total, Left int
}

// EstimateFolder writes one Parquet file in dir for each file of the inputs, in the same hive or HATS layout.
// Each appears only when it is whole, and those that are up to date are kept. The shards of one input may run at
// once, on any machines that see the same files; the last to finish marks the folder as complete.
// A nil error means that every row of the shard is there, once.
func EstimateFolder(ctx context.Context, enricher *model.Enricher, inputs []string, dir string, options FolderOptions) (FolderSummary, error) {
	var summary FolderSummary
	if err := errors.Join(checkWorkers(options.Workers), options.Shard.validate(), checkFolderInputs(inputs, dir)); err != nil {
		return summary, err
	}
	recipe, err := recipeOf(enricher, options.Files)
	if err != nil {
		return summary, err
	}
	plan := &folderPlan{enricher: enricher, folder: outfolder.Folder{Dir: dir, Recipe: recipe}}
	defer plan.close()
	if err := plan.open(inputs, options.Files); err != nil {
		return summary, err
	}
	var tasks []*task
	var parts []*outfolder.Part
	for i := options.Shard.Index; i < len(plan.tasks); i += max(1, options.Shard.Count) {
		tasks, parts = append(tasks, plan.tasks[i]), append(parts, plan.tasks[i].Part)
	}
	if err := plan.folder.Survey(parts); err != nil {
		return summary, err
	}
	tasks = slices.DeleteFunc(tasks, func(t *task) bool { return t.Done })
	summary.Total, summary.Kept = len(plan.tasks), len(parts)-len(tasks)
	if len(tasks) > 0 {
		if summary.Counts, err = plan.run(ctx, tasks, options.Workers, options.Progress); err != nil {
			return summary, err
		}
	}
	summary.Written = len(tasks)
	summary.Left, err = plan.folder.Finish()
	return summary, err
}

func (s Shard) validate() error {
	if s != (Shard{}) && (s.Index < 0 || s.Index >= s.Count) {
		return setting.Errorf("%s is %d/%d: in I/N, N is 1 or more and I counts from 0 to N-1", settingShard, s.Index, s.Count)
	}
	return nil
}

func checkFolderInputs(inputs []string, dir string) error {
	if slices.Contains(inputs, catalog.Standard) {
		return errors.New("standard input has no place in a folder: name an output file instead")
	}
	return outfolder.CheckApart(dir, inputs)
}

// recipeOf lists what changes the content of an output. The names are stored.
func recipeOf(enricher *model.Enricher, files catalog.Options) (outfolder.Recipe, error) {
	o := enricher.Options()
	all := map[string]any{
		"keep": slices.Compact(slices.Sorted(slices.Values(o.Keep))), "pdf": o.PDF,
		"hdu": files.HDU, "names": files.Names, "delimiter": files.Delimiter, "decimal": files.Decimal,
	}
	text, _ := enricher.Metadata().GetValue(schema.MetaSettings)
	if err := json.Unmarshal([]byte(text), &all); err != nil {
		return outfolder.Recipe{}, err
	}
	recipe := outfolder.Recipe{Model: enricher.Model().ID(), Settings: map[string]string{}}
	for name, value := range all {
		text, err := json.Marshal(value)
		if err != nil {
			return recipe, err
		}
		if !slices.Contains([]string{"null", "[]", "false", `""`}, string(text)) {
			recipe.Settings[name] = string(text)
		}
	}
	return recipe, nil
}
