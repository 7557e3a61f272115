//go:build !windows

package store

import (
	"bytes"
	"testing"
)

// The server would answer in its place, so only this test shows that the short cut still fits
// JetStream's files.
func TestFramesAreReadStraightFromTheBlocks(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	e, err := OpenEmbedded(t.Context(), EmbeddedOptions{Dir: t.TempDir()})
	must(err)
	defer e.Close()
	l, err := e.Open(t.Context())
	must(err)
	must(l.Replay(t.Context(), nil))
	b := l.(*streamLog).stream.blocks
	data := func(seq Seq) []byte { return bytes.Repeat([]byte{byte(seq)}, 300_000+int(seq)) }
	read := func(seq Seq) {
		t.Helper()
		if f, ok := b.get(seq); !ok || !bytes.Equal(f.data, data(seq)) {
			t.Fatalf("frame %d: found %t, with %d bytes", seq, ok, len(f.data))
		}
	}
	const first, floor, last = Seq(2), Seq(50), Seq(70) // over three blocks
	for seq := first; seq < last; seq++ {
		_, err := l.Append(t.Context(), first, data(seq))
		must(err)
		read(seq)
	}
	_, err = l.Append(t.Context(), floor, data(last))
	must(err)
	must(l.Purge(t.Context(), floor))
	for seq := last; seq >= floor; seq-- {
		read(seq)
	}
	for _, absent := range []Seq{first, last + 1} {
		if _, ok := b.get(absent); ok {
			t.Errorf("frame %d is found", absent)
		}
	}
}
