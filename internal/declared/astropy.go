package declared

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"go.yaml.in/yaml/v3"

	"github.com/photoz/photoz/internal/table"
)

// AstropyKey is the schema metadata that holds astropy's YAML header of a table.
// The readers of FITS and ECSV put theirs under it too.
const AstropyKey = "table_meta_yaml"

// SerializedColumns is the entry of the header's meta that tells how stored columns make up astropy's objects.
const SerializedColumns = "__serialized_columns__"

// MaskSuffix ends the name that astropy gives to a mask.
const MaskSuffix = ".mask"

// astropyHeader is kept as nodes, because it is full of Python's tags and may be written again. Either may be nil.
type astropyHeader struct{ columns, meta *yaml.Node }

// readAstropy fails only if it cannot tell which columns are masked.
func readAstropy(schema *arrow.Schema) (astropyHeader, error) {
	document := table.Value(schema.Metadata(), AstropyKey)
	header, err := parseAstropy(document)
	if err == nil {
		return header, nil
	}
	if slices.ContainsFunc(schema.Fields(), func(f arrow.Field) bool { return strings.HasSuffix(f.Name, MaskSuffix) }) {
		return header, fmt.Errorf("astropy's description of the masked columns is damaged (%w): write the table again", err)
	}
	columns, _, _ := strings.Cut(document, "\nmeta:")
	header, _ = parseAstropy(columns)
	return header, nil
}

func parseAstropy(document string) (astropyHeader, error) {
	if document == "" {
		return astropyHeader{}, nil
	}
	var root yaml.Node
	if err := yaml.Unmarshal([]byte(document), &root); err != nil || len(root.Content) == 0 {
		return astropyHeader{}, err
	}
	return astropyHeader{child(root.Content[0], "datatype"), child(root.Content[0], "meta")}, nil
}

// entries yields the keys and values of a map, or of the list of maps that stands for an ordered one.
// It follows no alias, so no walk through a document is longer than the document.
func entries(node *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		mappings := []*yaml.Node{node}
		if node != nil && node.Kind == yaml.SequenceNode {
			mappings = node.Content
		}
		for _, mapping := range mappings {
			for i := 0; mapping != nil && mapping.Kind == yaml.MappingNode && i+1 < len(mapping.Content); i += 2 {
				if !yield(mapping.Content[i], mapping.Content[i+1]) {
					return
				}
			}
		}
	}
}

func child(node *yaml.Node, name string) *yaml.Node {
	for key, value := range entries(node) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

// text returns the scalar under name, or "".
func text(node *yaml.Node, name string) string {
	if value := child(node, name); value != nil && value.Kind == yaml.ScalarNode && value.Tag != "!!null" {
		return value.Value
	}
	return ""
}

// byName returns the header's entry for each column.
func (h astropyHeader) byName() map[string]*yaml.Node {
	columns := map[string]*yaml.Node{}
	if h.columns != nil {
		for _, column := range h.columns.Content {
			columns[text(column, "name")] = column
		}
	}
	return columns
}

func (h astropyHeader) labels() map[string]label {
	labels := map[string]label{}
	for name, column := range h.byName() {
		labels[name] = label{text(column, "unit"), text(column, "description")}
	}
	return labels
}

// masks maps the position of each masked column to that of its mask. Masked objects nest: the value of a
// Quantity may be one, and so may each part of a Time. A mask that the schema no longer has is passed over.
func (h astropyHeader) masks(schema *arrow.Schema) map[int]int {
	masks := map[int]int{}
	var pair func(data, mask *yaml.Node)
	pair = func(data, mask *yaml.Node) {
		if name := text(data, "name"); name != "" {
			values, flags := schema.FieldIndices(name), schema.FieldIndices(text(mask, "name"))
			if len(values) == 1 && len(flags) == 1 && values[0] != flags[0] && canHide(schema.Field(values[0]).Type, schema.Field(flags[0]).Type) {
				masks[values[0]] = flags[0]
			}
			return
		}
		// A structured column has a mask for each of its parts.
		parts := map[string]*yaml.Node{}
		for key, part := range entries(mask) {
			parts[key.Value] = part
		}
		for key, part := range entries(data) {
			if mask := parts[key.Value]; mask != nil {
				delete(parts, key.Value)
				pair(part, mask)
			}
		}
	}
	var walk func(*yaml.Node)
	walk = func(node *yaml.Node) {
		if data, mask := child(node, "data"), child(node, "mask"); data != nil && mask != nil && text(node, "__class__") != "" {
			pair(data, mask)
			return
		}
		for _, value := range entries(node) {
			walk(value)
		}
	}
	walk(child(h.meta, SerializedColumns))
	return masks
}
