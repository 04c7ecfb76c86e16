package frames_test

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/photoz/photoz/internal/frames"
)

func TestLayout(t *testing.T) {
	var pipe bytes.Buffer
	if err := frames.NewWriter(&pipe).Write([]int{7}, []byte("hi")); err != nil {
		t.Fatal(err)
	}
	if want := "\x03\x00\x00\x00\x02\x00\x00\x00\x00\x00\x00\x00[7]hi"; pipe.String() != want {
		t.Fatalf("got %q, want %q", &pipe, want)
	}
	var header []int
	if body, err := frames.Read(&pipe, &header); err != nil || string(body) != "hi" || header[0] != 7 {
		t.Errorf("got %v, %q, %v", header, body, err)
	}
	if _, err := frames.Read(&pipe, &header); !errors.Is(err, io.EOF) {
		t.Errorf("at the end: %v", err)
	}
	if _, err := frames.Read(strings.NewReader("typed at a terminal\n"), &header); err == nil || errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("text is not refused by its lengths: %v", err)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(uint8(3), uint8(2), "[7]hi")
	f.Fuzz(func(t *testing.T, headerBytes, bodyBytes uint8, rest string) {
		prefix := []byte{headerBytes, 0, 0, 0, bodyBytes, 0, 0, 0, 0, 0, 0, 0}
		body, err := frames.Read(bytes.NewReader(append(prefix, rest...)), new(any))
		if err == nil && string(body) != rest[headerBytes:][:bodyBytes] {
			t.Errorf("the body is %q", body)
		}
	})
}
