package fits

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/declared"
	"github.com/photoz/photoz/internal/table"
)

// The photoz.* schema metadata travels as one JSON string, because its keys are too long to be keywords.
const (
	metadataKeyword = "PHOTOZ"
	metadataVersion = 1
)

type storedMetadata struct {
	Version  int               `json:"photoz_metadata_version"`
	Metadata map[string]string `json:"metadata"`
	// Names maps each TTYPE that had to be changed to the column's own name.
	Names map[string]string `json:"column_names,omitempty"`
	// Text lists the TTYPE of each column of byte arrays that holds strings.
	Text []string `json:"text_columns,omitempty"`
}

func encodeMetadata(metadata arrow.Metadata, columns []*plan) (string, error) {
	stored := storedMetadata{Version: metadataVersion, Metadata: table.OwnMetadata(metadata), Names: map[string]string{}}
	for _, column := range columns {
		if column.name != column.field.Name {
			stored.Names[column.name] = column.field.Name
		}
		if column.isTextInHeap() {
			stored.Text = append(stored.Text, column.name)
		}
	}
	if len(stored.Metadata)+len(stored.Names)+len(stored.Text) == 0 {
		return "", nil
	}
	document, err := json.Marshal(stored)
	if err != nil {
		return "", err
	}
	// Escaping quotes too spares other readers the doubled ones of a header's strings.
	var escaped strings.Builder
	for _, unit := range utf16.Encode([]rune(string(document))) {
		if unit > '~' || unit == '\'' {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		} else {
			escaped.WriteByte(byte(unit))
		}
	}
	if escaped.Len() > maxHeaderBytes/2 {
		return "", fmt.Errorf("the table's metadata exceeds the limit of %d MiB for FITS: write Parquet", maxHeaderBytes>>21)
	}
	return escaped.String(), nil
}

func decodeMetadata(h header) (storedMetadata, error) {
	var stored storedMetadata
	if !strings.Contains(h[metadataKeyword], "photoz_metadata_version") {
		return stored, nil // absent, or another program's keyword
	}
	if err := json.Unmarshal([]byte(h[metadataKeyword]), &stored); err != nil {
		return stored, fmt.Errorf("the keyword %s is damaged: %w", metadataKeyword, err)
	}
	if stored.Version != metadataVersion {
		return stored, fmt.Errorf("the keyword %s has version %d, and this photoz reads version %d: upgrade it", metadataKeyword, stored.Version, metadataVersion)
	}
	return stored, nil
}

// restore gives a column the name and type that it had before it was written.
func (s storedMetadata) restore(c *column) {
	if c.code == 'B' && c.descriptor != 0 && slices.Contains(s.Text, c.field.Name) {
		c.code, c.element, c.field.Type = 'A', arrow.BinaryTypes.String, arrow.BinaryTypes.String
	}
	if name, changed := s.Names[c.field.Name]; changed {
		c.field.Name = name
	}
}

// schemaMetadata adds astropy's description of the columns, which has their masks and the units that TUNIT cannot hold.
func (s storedMetadata) schemaMetadata(h header) arrow.Metadata {
	entries := map[string]string{}
	maps.Copy(entries, s.Metadata)
	_, rest, begun := strings.Cut(h["COMMENT"], "--BEGIN-ASTROPY-SERIALIZED-COLUMNS--\n")
	if comments, _, ended := strings.Cut(rest, "--END-ASTROPY-SERIALIZED-COLUMNS--"); begun && ended {
		const fullLine = 70 // astropy folds a longer line, with a backslash
		var document strings.Builder
		for line := range strings.Lines(comments) {
			if start, folded := strings.CutSuffix(line, "\\\n"); folded && len(start) == fullLine {
				line = start
			}
			document.WriteString(line)
		}
		entries[declared.AstropyKey] = document.String()
	}
	return arrow.MetadataFrom(entries)
}
