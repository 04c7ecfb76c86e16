package text

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"go.yaml.in/yaml/v3"

	"github.com/photoz/photoz/internal/declared"
	"github.com/photoz/photoz/internal/table"
)

// ecsvHeader is the YAML in the comments of an ECSV file (astropy's APE 6).
type ecsvHeader struct {
	Delimiter string       `yaml:"delimiter"`
	Columns   []ecsvColumn `yaml:"datatype"`
	Meta      yaml.Node    `yaml:"meta,omitempty"`
}

type ecsvColumn struct {
	Name        yamlText `yaml:"name"`
	Unit        yamlText `yaml:"unit,omitempty"`
	Datatype    string   `yaml:"datatype"`
	Subtype     string   `yaml:"subtype,omitempty"`
	Description yamlText `yaml:"description,omitempty"`
}

// yamlText is written on one line, and in a form that Python's YAML also takes for a string.
type yamlText string

var plainWord = regexp.MustCompile(`^[A-Za-z][\w .()/-]*$`)

func (t yamlText) MarshalYAML() (any, error) {
	if plainWord.MatchString(string(t)) {
		return string(t), nil
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: strings.ToValidUTF8(string(t), "?")}, nil
}

// Apart from strings, ECSV and Arrow give their types the same names.
var ecsvTypes = func() map[string]arrow.DataType {
	p := arrow.PrimitiveTypes
	types := map[string]arrow.DataType{"float16": p.Float32, "float128": p.Float64}
	for _, kind := range []arrow.DataType{
		arrow.FixedWidthTypes.Boolean, p.Float32, p.Float64,
		p.Int8, p.Int16, p.Int32, p.Int64, p.Uint8, p.Uint16, p.Uint32, p.Uint64,
	} {
		types[kind.Name()] = kind
	}
	return types
}()

var vectorSubtype = regexp.MustCompile(`^(\w+)\[(?:\d+|null)\]$`)

// dataType leaves as text whatever is neither a number nor a vector of numbers.
func (c ecsvColumn) dataType() arrow.DataType {
	if match := vectorSubtype.FindStringSubmatch(c.Subtype); match != nil && ecsvTypes[match[1]] != nil {
		return arrow.ListOf(ecsvTypes[match[1]])
	}
	if kind := ecsvTypes[c.Datatype]; kind != nil {
		return kind
	}
	return arrow.BinaryTypes.String
}

const ecsvSignature = "# %ECSV"

func isECSV(h head) bool {
	return len(h.comments) > 0 && bytes.HasPrefix(h.comments[0].text, []byte(ecsvSignature))
}

func ecsvLayout(h head) (*layout, error) {
	if len(h.lines) == 0 {
		return nil, errors.New("the ECSV header is not followed by a line of column names: was the file cut short?")
	}
	var document []byte
	for _, comment := range h.comments[1:] {
		if comment.number < h.lines[0].number && !bytes.HasPrefix(comment.text, []byte("##")) {
			document = append(append(document, bytes.TrimPrefix(comment.text[1:], []byte{' '})...), '\n')
		}
	}
	header := ecsvHeader{Delimiter: " "}
	// Some archives write table metadata that is not valid YAML, and the columns do not depend on it.
	if err := yaml.Unmarshal(document, &header); err != nil {
		columns, _, _ := bytes.Cut(document, []byte("\nmeta:"))
		if yaml.Unmarshal(columns, &header) != nil {
			return nil, fmt.Errorf("the ECSV header is damaged: %w", err)
		}
	}
	if header.Delimiter != " " && header.Delimiter != "," {
		return nil, fmt.Errorf("the ECSV delimiter is %q, but the format allows only a space or a comma", header.Delimiter)
	}
	found := &layout{delimiter: header.Delimiter[0], typed: true, metadata: ecsvMetadata(&header.Meta, document)}
	var names record
	last, err := names.splitFrom(h.lines, 0, found.delimiter)
	if err != nil {
		return nil, lineError(h.lines[0].number, err)
	}
	found.firstLine = h.lines[last].number + 1
	if len(names.spans) != len(header.Columns) {
		return nil, lineError(h.lines[0].number, fmt.Errorf("found %d names, but the ECSV header declares %d columns", len(names.spans), len(header.Columns)))
	}
	for i, column := range header.Columns {
		if name := strings.TrimSpace(string(names.cell(i))); name != strings.TrimSpace(string(column.Name)) {
			return nil, lineError(h.lines[0].number, fmt.Errorf("column %d is %q, but the ECSV header declares %q", i+1, name, column.Name))
		}
		found.fields = append(found.fields, table.Field(string(column.Name), column.dataType(), string(column.Unit), string(column.Description)))
	}
	return found, nil
}

// ecsvMetadata returns the photoz.* entries of a map, or of the list of maps that astropy writes,
// and the whole header if it has more to say of the columns, such as which are masks.
func ecsvMetadata(meta *yaml.Node, document []byte) arrow.Metadata {
	mappings := []*yaml.Node{meta}
	if meta.Kind == yaml.SequenceNode {
		mappings = meta.Content
	}
	entries := map[string]string{}
	for _, mapping := range mappings {
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			entries[mapping.Content[i].Value] = mapping.Content[i+1].Value
		}
	}
	entries = table.OwnMetadata(arrow.MetadataFrom(entries))
	if bytes.Contains(document, []byte(declared.SerializedColumns)) {
		entries[declared.AstropyKey] = string(document)
	}
	return arrow.MetadataFrom(entries)
}

// isMasked reports whether the named column of an ECSV file has a mask or is one.
func (l *layout) isMasked(name string) bool {
	return l.metadata.FindKey(declared.AstropyKey) >= 0 &&
		(strings.HasSuffix(name, declared.MaskSuffix) || slices.Contains(l.header.names, name+declared.MaskSuffix))
}

// appendECSVHeader appends the comments that declare a schema.
func appendECSVHeader(out []byte, schema *arrow.Schema, names []string) ([]byte, error) {
	header := ecsvHeader{Delimiter: ","}
	for i, field := range schema.Fields() {
		column := ecsvColumn{
			Name:        yamlText(names[i]),
			Datatype:    "string",
			Unit:        yamlText(table.Value(field.Metadata, table.UnitKey)),
			Description: yamlText(table.Value(field.Metadata, table.DescriptionKey)),
		}
		if list, ok := field.Type.(*arrow.ListType); ok {
			column.Subtype = list.Elem().Name() + "[null]"
		} else if field.Type.ID() != arrow.STRING {
			column.Datatype = field.Type.Name()
		}
		header.Columns = append(header.Columns, column)
	}
	if own := table.OwnMetadata(schema.Metadata()); len(own) > 0 {
		if err := header.Meta.Encode(own); err != nil {
			return nil, err
		}
	}
	document, err := yaml.Marshal(header)
	if err != nil {
		return nil, err
	}
	out = append(out, "# %ECSV 1.0\n# ---\n"...)
	for line := range bytes.Lines(document) {
		out = append(append(out, "# "...), line...)
	}
	return out, nil
}
