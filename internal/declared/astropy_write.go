package declared

import (
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"go.yaml.in/yaml/v3"

	"github.com/photoz/photoz/internal/table"
)

// lastDescribed spares each of many outputs with the same columns the parsing and writing of YAML.
var lastDescribed atomic.Pointer[description]

type description struct {
	schema *arrow.Schema
	header string
}

// describeForAstropy returns a header with exactly the columns of schema, and as much of the
// present one as is still true.
func describeForAstropy(schema *arrow.Schema) string {
	last := lastDescribed.Load()
	if last == nil || !last.schema.Equal(schema) || table.Value(last.schema.Metadata(), AstropyKey) != table.Value(schema.Metadata(), AstropyKey) {
		last = &description{schema, astropyHeaderOf(schema)}
		lastDescribed.Store(last)
	}
	return last.header
}

func astropyHeaderOf(schema *arrow.Schema) string {
	old, _ := parseAstropy(table.Value(schema.Metadata(), AstropyKey)) // a damaged one is dropped
	oldColumns, columns := old.byName(), &yaml.Node{Kind: yaml.SequenceNode}
	for _, field := range schema.Fields() {
		columns.Content = append(columns.Content, describeColumn(field, oldColumns[field.Name]))
	}
	root := &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{word("datatype"), columns}}
	if meta := currentMeta(old.meta, schema); len(meta.Content) > 0 {
		root.Content = append(root.Content, word("meta"), meta)
	}
	restoreAnchors(root, map[*yaml.Node]bool{})
	written, err := yaml.Marshal(root)
	if err != nil {
		return ""
	}
	return string(written)
}

func word(key string) *yaml.Node { return &yaml.Node{Kind: yaml.ScalarNode, Value: key} }

// scalar is quoted, since Python's YAML reads more bare words as booleans and numbers than Go's does.
func scalar(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: strings.ToValidUTF8(value, "?")}
}

func describeColumn(field arrow.Field, old *yaml.Node) *yaml.Node {
	column := &yaml.Node{Kind: yaml.MappingNode, Style: yaml.FlowStyle}
	add := func(key, value string) {
		if value != "" || key == "name" {
			column.Content = append(column.Content, word(key), scalar(value))
		}
	}
	datatype := "string"
	if id := field.Type.ID(); arrow.IsInteger(id) || arrow.IsFloating(id) || id == arrow.BOOL {
		datatype = field.Type.Name()
	}
	add("name", field.Name)
	add("unit", table.Value(field.Metadata, table.UnitKey))
	add("datatype", datatype)
	add("description", table.Value(field.Metadata, table.DescriptionKey))
	if text(old, "datatype") == datatype {
		add("format", text(old, "format"))
	}
	if meta := child(old, "meta"); meta != nil {
		column.Content = append(column.Content, word("meta"), meta)
	}
	return column
}

// currentMeta returns a table's meta without the objects whose columns are gone, and without
// copies of the photoz.* metadata, which a later run may have replaced.
func currentMeta(old *yaml.Node, schema *arrow.Schema) *yaml.Node {
	meta := &yaml.Node{Kind: yaml.MappingNode}
	for key, value := range entries(old) {
		if key.Value == SerializedColumns {
			whole := &yaml.Node{Kind: yaml.MappingNode}
			for name, object := range entries(value) {
				if hasColumns(object, schema) {
					whole.Content = append(whole.Content, name, object)
				}
			}
			if value = whole; len(whole.Content) == 0 {
				continue
			}
		}
		if !strings.HasPrefix(key.Value, table.OwnPrefix) {
			meta.Content = append(meta.Content, key, value)
		}
	}
	return meta
}

// hasColumns reports whether schema has every column that an object is made of.
func hasColumns(object *yaml.Node, schema *arrow.Schema) bool {
	if name := text(object, "name"); name != "" && object.Tag == "!astropy.table.SerializedColumn" {
		return schema.HasField(name)
	}
	for _, part := range entries(object) {
		if !hasColumns(part, schema) {
			return false
		}
	}
	return true
}

// restoreAnchors puts each anchored node at its first use, since the place where it stood may have been dropped.
func restoreAnchors(node *yaml.Node, placed map[*yaml.Node]bool) {
	for i, inner := range node.Content {
		if inner.Kind == yaml.AliasNode {
			inner = inner.Alias
		}
		if placed[inner] {
			node.Content[i] = &yaml.Node{Kind: yaml.AliasNode, Value: inner.Anchor, Alias: inner}
			continue
		}
		if node.Content[i] = inner; inner.Anchor != "" {
			placed[inner] = true
		}
		restoreAnchors(inner, placed)
	}
}
