package jms_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/jms"
	"github.com/mqgateway/mqgateway/mqmd"
	"github.com/mqgateway/mqgateway/rfh2"
)

var (
	now  = time.UnixMilli(1700000000000).UTC()
	link = jms.Link{Bus: "hq", QueueManager: "QM1", Now: now}
)

func words(ns ...int) string {
	var b []byte
	for _, n := range ns {
		b = binary.BigEndian.AppendUint32(b, uint32(n))
	}
	return string(b)
}

func padded(s string, width int) string { return s + strings.Repeat(" ", width-len(s)) }

// header lays out a big-endian ASCII MQRFH2 as IBM documents it, without the code under test.
func header(format string, ccsid int, folders ...string) string {
	var pairs string
	for _, f := range folders {
		width := (len(f) + 3) &^ 3
		pairs += words(width) + padded(f, width)
	}
	return "RFH " + words(2, 36+len(pairs), 273, ccsid) + padded(format, 8) + words(0, 1208) + pairs
}

func deadLetter(format string) string {
	return "DLH " + words(1, 2053) + padded("PAY", 48) + padded("QM2", 48) + words(273, 1208) + padded(format, 8) +
		words(6) + padded("amqrmppa", 28) + "2023111422132000"
}

func cics(format string) string {
	return "CIH " + words(2, 180, 0, 0) + padded(format, 8) + strings.Repeat("\x07", 152)
}

func mcd(domain string) string { return "<mcd><Msd>" + domain + "</Msd></mcd>" }

// got returns a message as a get would give it.
func got(format mqmd.Format, ccsid mqmd.CCSID, data string, edits ...func(*mqmd.Descriptor)) mqmd.Message {
	d := mqmd.NewDescriptor()
	d.Format, d.CCSID, d.Priority, d.Persistence, d.MsgID = format, ccsid, 4, mqmd.Persistent, mqmd.ID{1}
	for _, edit := range edits {
		edit(&d)
	}
	return mqmd.Message{Descriptor: d, Data: []byte(data)}
}

func decode(t testing.TB, in mqmd.Message) *jms.Message {
	t.Helper()
	m, err := jms.FromMQ(in, link)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func encode(t testing.TB, m *jms.Message) mqmd.Message {
	t.Helper()
	d, data, err := m.AppendMQ([]byte("xyz"), now)
	if err != nil {
		t.Fatal(err)
	}
	if string(data[:3]) != "xyz" {
		t.Fatalf("the buffer's start became %q", data[:3])
	}
	return mqmd.Message{Descriptor: d, Data: data[3:]}
}

func wantData(t testing.TB, m mqmd.Message, format mqmd.Format, ccsid mqmd.CCSID, data string) {
	t.Helper()
	if m.Format != format || m.CCSID != ccsid || string(m.Data) != data {
		t.Errorf(" got %q %d %q\nwant %q %d %q", m.Format, m.CCSID, m.Data, format, ccsid, data)
	}
}

func wantRelayed(t testing.TB, m *jms.Message, in mqmd.Message) {
	t.Helper()
	wantData(t, encode(t, m), in.Format, in.CCSID, string(in.Data))
}

func text(name, value string) jms.Property {
	return jms.Property{Name: name, Value: rfh2.String(value)}
}

func property(m *jms.Message, name string) string {
	v, _ := m.Property(name)
	return v.String()
}

func id(s string) (id mqmd.ID) {
	copy(id[:], s)
	return id
}
