package catalog

import (
	"bytes"
	"errors"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// In a folder, a file is passed over only if its name or its content shows that it holds no rows.

var (
	notesNames = regexp.MustCompile(`(?i)^(read_?me|licen[cs]e|copying|notice|citation|changelog|changes|manifest|makefile|checksums?|(md5|sha\d+)sums?)([._-].*)?$|^(thumbs\.db|nohup\.out|slurm-.*\.out)$`)

	notesExtensions = strings.Fields(`md rst tex bib pdf ps eps doc docx html htm css log png jpg jpeg gif svg
		py pyc ipynb sh r go sql adql yaml yml toml ini cfg conf properties param sex translate model lock
		md5 md5sum sha1 sha1sum sha256 sha256sum sha512 crc`)

	unfinishedExtensions = []string{"part", "partial", "crdownload", "download", "filepart", "tmp"}

	// jsonRows is the start of a list of objects, or of one object on each line.
	jsonRows = regexp.MustCompile(`^\s*(\[\s*\{|\{.*\}\s*\n\s*\{)`)
)

// sampleBytes of text reach past the comments and names of a wide table.
const sampleBytes = 1 << 20

// binaryBytes are in no text, and are all but sure to be near the start of compressed data.
const binaryBytes = "\x01\x02\x03\x04\x05\x06\x0e\x0f"

func isUTF16(sample []byte) bool {
	return bytes.HasPrefix(sample, []byte("\xff\xfe")) || bytes.HasPrefix(sample, []byte("\xfe\xff"))
}

func isTableExtension(extension string) bool {
	return codecOf(extension) != nil || extension == "cat" || extension == "dat"
}

// isNotes reports whether a name is that of a document, a picture, a program or a checksum.
func isNotes(name string) bool {
	extension, _ := extensionOf(name)
	return slices.Contains(notesExtensions, extension) || codecOf(extension) == nil && notesNames.MatchString(name)
}

// isCatalogue reports whether a file in a folder is to be read. One that may hold rows which cannot be read is an error.
func isCatalogue(path string, info fs.FileInfo) (bool, error) {
	const advice = "if it is no part of the catalogue, move it away or start its name with _"
	extension, _ := extensionOf(filepath.Base(path))
	switch {
	case isTableExtension(extension):
		return true, nil
	case slices.Contains(unfinishedExtensions, extension):
		return false, errorOf(ErrFolder, "the name is that of an unfinished download or copy: complete it; %s", advice)
	case !info.Mode().IsRegular() || info.Size() == 0:
		return false, nil
	}
	in := &input{path: path}
	found, err := in.codec()
	switch {
	case errors.Is(err, ErrFormat):
		return false, errorOf(ErrFormat, "%w; %s", err, advice)
	case err != nil || found.magic != "":
		return err == nil, err
	}
	sample, err := in.head(sampleBytes)
	switch {
	case err != nil:
		return false, err
	case bytes.ContainsAny(sample[:min(len(sample), headBytes)], binaryBytes) && !isUTF16(sample):
		return false, errorOf(ErrFormat, "%s; %s", unknownFormat, advice)
	case jsonRows.Match(sample):
		return false, errorOf(ErrFormat, "JSON is not read: convert it to Parquet or CSV; %s", advice)
	}
	return extension != "json" && hasRow(sample), nil
}

// hasRow tells a table from prose: it has a line whose cells are all numbers, or two numbers and at least a third.
func hasRow(sample []byte) bool {
	for line := range bytes.FieldsFuncSeq(bytes.ReplaceAll(sample, []byte{0}, nil), func(r rune) bool { return r == '\n' || r == '\r' }) {
		cells := strings.FieldsFunc(string(line), func(r rune) bool { return strings.ContainsRune(" \t,;|\"", r) })
		if len(cells) == 0 || strings.HasPrefix(cells[0], "#") {
			continue
		}
		numbers := 0
		for _, cell := range cells {
			if _, err := strconv.ParseFloat(cell, 64); err == nil {
				numbers++
			}
		}
		if numbers == len(cells) || numbers >= 2 && 3*numbers >= len(cells) {
			return true
		}
	}
	return false
}
