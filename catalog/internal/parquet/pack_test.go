package parquet

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
)

func TestSnappyReadsWhatIsPacked(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		var data []byte
		noise := 0
		for range random.IntN(6) {
			for range random.IntN(1 << random.IntN(16)) {
				data, noise = binary.LittleEndian.AppendUint32(data, random.Uint32()), noise+4
			}
			data = append(data, bytes.Repeat([]byte{1, 2, 0, byte(random.IntN(2))}, random.IntN(200))...)
		}
		data = data[:max(len(data)-random.IntN(4), 0)]
		head := []byte("levels")
		packed := packRepeats(packAny(binary.AppendUvarint(nil, uint64(len(head)+len(data))), head), data)
		if got, err := snappy.DecodeStrict(nil, packed); err != nil || !bytes.Equal(got, append(head, data...)) {
			t.Fatalf("%d bytes come back as %d: %v", len(data), len(got), err)
		}
		if len(packed) > noise+500 {
			t.Fatalf("%d bytes, of which %d are noise, take %d", len(data), noise, len(packed))
		}
	}
}
