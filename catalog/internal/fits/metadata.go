package fits

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf16"

	"github.com/apache/arrow-go/v18/arrow"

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
}

func encodeMetadata(metadata arrow.Metadata) (string, error) {
	own := table.OwnMetadata(metadata)
	if len(own) == 0 {
		return "", nil
	}
	document, err := json.Marshal(storedMetadata{metadataVersion, own})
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

func decodeMetadata(h header) (arrow.Metadata, error) {
	var stored storedMetadata
	if !strings.Contains(h[metadataKeyword], "photoz_metadata_version") {
		return arrow.Metadata{}, nil // absent, or another program's keyword
	}
	if err := json.Unmarshal([]byte(h[metadataKeyword]), &stored); err != nil {
		return arrow.Metadata{}, fmt.Errorf("the keyword %s is damaged: %w", metadataKeyword, err)
	}
	if stored.Version != metadataVersion {
		return arrow.Metadata{}, fmt.Errorf("the keyword %s has version %d, and this photoz reads version %d: upgrade it", metadataKeyword, stored.Version, metadataVersion)
	}
	return arrow.MetadataFrom(stored.Metadata), nil
}
