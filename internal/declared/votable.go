package declared

import (
	"encoding/xml"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/photoz/photoz/internal/table"
)

// The IVOA's VOParquet convention describes the columns in a VOTable without data.
const (
	voContentKey = "IVOA.VOTable-Parquet.content"
	voVersionKey = "IVOA.VOTable-Parquet.version"
)

type voField struct {
	Name        string `xml:"name,attr"`
	Unit        string `xml:"unit,attr"`
	Description string `xml:"DESCRIPTION"`
}

// voFields returns the columns of the first table, or none if the document is absent or damaged.
func voFields(metadata arrow.Metadata) []voField {
	var document struct {
		Tables []struct {
			Fields []voField `xml:"FIELD"`
		} `xml:"RESOURCE>TABLE"`
	}
	content := table.Value(metadata, voContentKey)
	if content == "" || xml.Unmarshal([]byte(content), &document) != nil || len(document.Tables) == 0 {
		return nil
	}
	return document.Tables[0].Fields
}

func voLabels(metadata arrow.Metadata) map[string]label {
	labels := map[string]label{}
	for _, field := range voFields(metadata) {
		labels[field.Name] = label{field.Unit, strings.Join(strings.Fields(field.Description), " ")}
	}
	return labels
}

// voIsCurrent reports whether the VOTable lists exactly the columns of schema. Its readers match them by position.
func voIsCurrent(schema *arrow.Schema) bool {
	return slices.EqualFunc(voFields(schema.Metadata()), schema.Fields(), func(v voField, f arrow.Field) bool { return v.Name == f.Name })
}
