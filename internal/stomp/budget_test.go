package stomp

import (
	"io"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mqgateway/mqgateway/internal/stomp/frame"
	"github.com/mqgateway/mqgateway/internal/testenv"
)

var largeBody = strings.Repeat("x", 1<<20)

func TestLargeFramesTakeTurns(t *testing.T) {
	g := start(t, Limits{Buffered: 1 << 19})
	const clients = 8
	var senders sync.WaitGroup
	for range clients {
		c := g.connect()
		senders.Go(func() { _, _ = io.WriteString(c.conn, "SEND\ndestination:a\n\n"+largeBody+"\x00") })
	}
	senders.Wait()
	testenv.Eventually(t, "all are stored", func() bool { return g.depth("a") == clients })
}

func TestFrameMemoryIsBoundedAcrossConnections(t *testing.T) {
	g := start(t, Limits{Buffered: 1 << 19, BufferWait: time.Millisecond})
	stalled, large, small := g.connect(), g.connect(), g.connect()
	stalled.raw("SEND\ndestination:a\n\n" + largeBody)
	testenv.Eventually(t, "the budget is overdrawn", func() bool { return len(g.server.budget.overdraft) == 1 })
	large.write(send("a", largeBody, "receipt", "r"))
	large.refused("other clients' frames", "receipt-id", "r")
	small.do(send("a", "small"))

	stalled.conn.Close()
	testenv.Eventually(t, "the budget is whole", func() bool { return len(g.server.budget.overdraft) == 0 })
	g.connect().do(send("a", largeBody))
	g.wantDepth("a", 2)
}

func TestOpenTransactionsAreBoundedAcrossConnections(t *testing.T) {
	g := start(t, Limits{Uncommitted: 3 << 19})
	first, second := g.connect(), g.connect()
	first.do(control(frame.Begin, "t"), send("a", largeBody, "transaction", "t"))
	second.write(control(frame.Begin, "t"), send("a", largeBody, "transaction", "t"))
	second.refused("open transactions hold")
	first.do(control(frame.Commit, "t"), control(frame.Begin, "t"), send("a", largeBody, "transaction", "t"))
}
