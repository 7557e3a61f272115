// Package activemq runs Debian's ActiveMQ for tests.
package activemq

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/mqgateway/mqgateway/internal/testenv"
)

const home = "/usr/share/activemq"

// A Broker has a STOMP listener, and a store that outlives its process.
type Broker struct {
	Address string // host:port

	t      testing.TB
	dir    string
	cmd    *exec.Cmd
	output strings.Builder
}

// Start runs a broker until the test ends, and waits until it listens.
func Start(t testing.TB) *Broker {
	t.Helper()
	if _, err := os.Stat(home + "/bin/activemq.jar"); err != nil {
		testenv.Missing(t, "activemq, which .ci/stomp-clients installs")
	}
	b := &Broker{Address: fmt.Sprint("127.0.0.1:", testenv.FreePorts(t, 1)[0]), t: t, dir: t.TempDir()}
	t.Cleanup(func() {
		if b.Kill(); t.Failed() {
			t.Log(b.output.String())
		}
	})
	b.Restart()
	return b
}

// Kill is kill -9.
func (b *Broker) Kill() {
	if b.cmd != nil {
		_ = b.cmd.Process.Kill() // it may have failed by itself
		_ = b.cmd.Wait()
		b.cmd = nil
	}
}

// Restart kills the broker if it is running, and starts it with the same address and store.
func (b *Broker) Restart() {
	b.t.Helper()
	b.Kill()
	cmd := exec.Command("java", "-Xmx256m", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
		"-Dactivemq.home="+home, "-Dactivemq.base="+b.dir, "-jar", home+"/bin/activemq.jar",
		"start", "broker:(stomp://"+b.Address+")?useJmx=false&dataDirectory="+b.dir)
	cmd.Dir, cmd.Stdout, cmd.Stderr = b.dir, &b.output, &b.output
	if err := cmd.Start(); err != nil {
		b.t.Fatal(err)
	}
	b.cmd = cmd
	testenv.Eventually(b.t, "ActiveMQ listens", func() bool {
		conn, err := net.Dial("tcp", b.Address)
		return err == nil && conn.Close() == nil
	})
}
