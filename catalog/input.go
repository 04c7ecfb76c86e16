package catalog

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/photoz/photoz/internal/table"
)

// input is the bytes of one file, which can be read any number of times. A regular
// file is open only while it is read, so a data set may have thousands.
type input struct {
	path    string
	copied  *table.Scratch // stands in for a pipe, or for gzip that needs seeking
	size    int64          // of copied
	gzipped bool
	sum     *digest // once it is known
}

type digest = [sha256.Size]byte

// content is what a format's reader needs of an input.
type content interface {
	open() (io.ReadCloser, error)
	stored() (seekable, error)
	expand() error
}

type seekable interface {
	io.ReadSeekCloser
	io.ReaderAt
}

type section struct{ *io.SectionReader }

func (section) Close() error { return nil }

func newInput(path string, stdin io.Reader) (*input, error) {
	in := &input{path: path}
	if path == Standard {
		return in, in.copyFrom(stdin)
	}
	file, err := in.stored()
	if err != nil {
		return in, err
	}
	defer file.Close()
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return in, in.copyFrom(file)
	}
	return in, nil
}

func (in *input) copyFrom(source io.Reader) error {
	scratch, err := table.NewScratch("")
	if err != nil {
		return fmt.Errorf("%w: set TMPDIR to a folder with room for the input", err)
	}
	// What is no catalogue is refused before it can fill the disk.
	buffered := bufio.NewReaderSize(source, headBytes)
	head, err := buffered.Peek(headBytes)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	if err == nil && !bytes.HasPrefix(head, []byte(gzipMagic)) {
		_, err = detect(head)
	}
	size := int64(0)
	if err == nil {
		size, err = io.Copy(scratch, buffered)
	}
	if err != nil {
		return errors.Join(err, scratch.Close())
	}
	err = in.close()
	in.copied, in.size, in.gzipped = scratch, size, false
	return err
}

// stored opens the bytes as they are, compressed or not.
func (in *input) stored() (seekable, error) {
	if in.copied != nil {
		return section{io.NewSectionReader(in.copied, 0, in.size)}, nil
	}
	file, err := os.Open(in.path)
	if err != nil {
		return nil, withoutPath(err)
	}
	return file, nil
}

// withoutPath drops the name from an error of the system, since ours start with it.
func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// open opens the content, decompressed.
func (in *input) open() (io.ReadCloser, error) {
	file, err := in.stored()
	if err != nil || !in.gzipped {
		return file, err
	}
	content, err := gzip.NewReader(bufio.NewReaderSize(file, 64<<10))
	if err != nil {
		return nil, errors.Join(gzipError(err), file.Close())
	}
	return gunzipped{content, file}, nil
}

type gunzipped struct {
	content *gzip.Reader
	io.Closer
}

func (g gunzipped) Read(p []byte) (int, error) {
	n, err := g.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = gzipError(err)
	}
	return n, err
}

// gzipError hides its cause from errors.Is, lest a reader take it for the end of the file.
func gzipError(err error) error {
	return errors.New("the gzip data is damaged or cut short: " + err.Error())
}

// expand replaces gzip by a copy of its content, for formats that are not read front to back.
func (in *input) expand() error {
	if !in.gzipped {
		return nil
	}
	content, err := in.open()
	if err != nil {
		return err
	}
	return errors.Join(in.copyFrom(content), content.Close())
}

// head returns the first n bytes of the content, or all if there are fewer.
func (in *input) head(n int64) ([]byte, error) {
	file, err := in.open()
	if err != nil {
		return nil, err
	}
	head, err := io.ReadAll(io.LimitReader(file, n))
	return head, errors.Join(withoutPath(err), file.Close())
}

// codec tells the format by the content, under gzip if need be.
func (in *input) codec() (*codec, error) {
	head, err := in.head(headBytes)
	switch {
	case err != nil:
		return nil, err
	case !bytes.HasPrefix(head, []byte(gzipMagic)):
		return detect(head)
	case in.gzipped:
		return nil, errorOf(ErrFormat, "the file is compressed twice: run gunzip on it once")
	}
	in.gzipped = true
	return in.codec()
}

func (in *input) digest() (sum digest, err error) {
	if in.sum != nil {
		return *in.sum, nil
	}
	file, err := in.open()
	if err != nil {
		return sum, err
	}
	defer file.Close()
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return sum, err
	}
	hash.Sum(sum[:0])
	in.sum = &sum
	return sum, nil
}

func (in *input) close() error {
	copied := in.copied
	if in.copied = nil; copied == nil {
		return nil
	}
	return copied.Close()
}
