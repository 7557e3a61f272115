package testcontainers_test

import (
	"archive/tar"
	"compress/gzip"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mqgateway/mqgateway/mqsim"
	"github.com/mqgateway/mqgateway/testcontainers"
)

func TestNothingStartsWithoutTheLicence(t *testing.T) {
	if _, err := testcontainers.Run(t.Context(), testcontainers.Config{}); !errors.Is(err, testcontainers.ErrLicense) {
		t.Errorf("got %v", err)
	}
}

// An engine is a mock of the Docker API, with one container that is ready at the second asking.
// It shows what the helper asks of Docker, and nothing of how IBM's image answers.
type engine struct {
	mu               sync.Mutex
	env, command     []string
	files            map[string]string
	restPort         string
	mqiAsked, webHit int
	scripts          []string // that runmqsc was given
	status           int      // of the last command
	removed          bool
}

func (e *engine) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	e.mu.Lock()
	defer e.mu.Unlock()
	var request struct{ Env, Cmd []string }
	switch p, last := r.URL.Path, path.Base(r.URL.Path); {
	case last == "installation":
		e.webHit++
		if user, password, _ := r.BasicAuth(); e.webHit < 2 || user != "admin" || password != e.secret("mqAdminPassword") {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	case last == "create":
		_ = json.NewDecoder(r.Body).Decode(&request)
		e.env = request.Env
		fmt.Fprint(w, `{"Id":"0123456789abcdef"}`)
	case last == "archive":
		if err := e.store(r.Body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		}
	case last == "exec":
		_ = json.NewDecoder(r.Body).Decode(&request)
		e.command = request.Cmd
		fmt.Fprint(w, `{"Id":"x"}`)
	case strings.HasSuffix(p, "/exec/x/start"):
		_, _ = io.Copy(io.Discard, r.Body)
		e.run(w)
	case strings.HasSuffix(p, "/exec/x/json"):
		fmt.Fprintf(w, `{"ExitCode":%d}`, e.status)
	case strings.Contains(p, "/containers/") && last == "json":
		fmt.Fprintf(w, `{"Id":"0123456789abcdef","State":{"Running":true},"Config":{},"HostConfig":{},"NetworkSettings":{"Ports":{
			"1414/tcp":[{"HostIp":"127.0.0.1","HostPort":"31414"}],"9443/tcp":[{"HostIp":"127.0.0.1","HostPort":%q}]}}}`, e.restPort)
	case last == "networks":
		fmt.Fprint(w, `[{"Name":"bridge"}]`)
	case r.Method == http.MethodDelete:
		e.removed = true
	default:
		w.Header().Set("Api-Version", "1.47")
		fmt.Fprint(w, "{}")
	}
}

func (e *engine) store(archive io.Reader) error {
	unzipped, err := gzip.NewReader(archive)
	if err != nil {
		return err
	}
	files := tar.NewReader(unzipped)
	h, err := files.Next()
	if err != nil {
		return err
	}
	content, err := io.ReadAll(files)
	e.files[path.Join("/", h.Name)] = string(content)
	return err
}

func (e *engine) secret(name string) string { return e.files["/run/secrets/"+name] }

func (e *engine) run(w http.ResponseWriter) {
	output := ""
	if e.status = 0; e.command[0] == "chkmqready" {
		e.mqiAsked++
		e.status = max(0, 2-e.mqiAsked)
	} else if script := e.files[e.command[len(e.command)-1]]; strings.Contains(script, "NONSENSE") || e.mqiAsked < 2 || e.webHit < 2 {
		e.status, output = 10, "AMQ8405I: Syntax error"
	} else {
		e.scripts = append(e.scripts, script)
	}
	conn, _, _ := http.NewResponseController(w).Hijack()
	defer conn.Close()
	stdout := binary.BigEndian.AppendUint32([]byte{1, 0, 0, 0}, uint32(len(output)))
	fmt.Fprintf(conn, "HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n%s%s", stdout, output)
}

func TestRunOnAMockEngine(t *testing.T) {
	// testcontainers-go keeps the first engine that it finds, so this needs a process of its own.
	if os.Getenv("MQGATEWAY_MOCK_ENGINE") == "" {
		cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=2m", "-test.v")
		cmd.Env = []string{"MQGATEWAY_MOCK_ENGINE=1", "HOME=" + t.TempDir(), "TESTCONTAINERS_RYUK_DISABLED=true"}
		if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS") {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	e := &engine{files: map[string]string{}}
	docker, web := httptest.NewServer(e), httptest.NewTLSServer(e)
	defer docker.Close()
	defer web.Close()
	_, e.restPort, _ = net.SplitHostPort(web.Listener.Addr().String())
	t.Setenv("DOCKER_HOST", "tcp://"+docker.Listener.Addr().String())

	config := testcontainers.Config{AcceptLicense: true, QueueManager: "QM2", Queues: []mqsim.Queue{{Name: "ORDERS"}}, MQSC: "ALTER QMGR MAXUMSGS(50)"}
	c, err := testcontainers.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	e.mu.Lock()
	if c.Address != "127.0.0.1:31414" || c.RESTURL != web.URL || c.Password != e.secret("mqAppPassword") {
		t.Errorf("got %+v", c)
	}
	if !slices.Contains(e.env, "LICENSE=accept") || !slices.Contains(e.env, "MQ_QMGR_NAME=QM2") {
		t.Errorf("the environment is %q", e.env)
	}
	if s := strings.Join(e.scripts, ""); !strings.HasPrefix(s, "DEFINE QLOCAL('ORDERS')") || !strings.HasSuffix(s, "\n"+config.MQSC+"\n") {
		t.Errorf("runmqsc was given %q", s)
	} else if !strings.Contains(s, "PROFILE('DEV.**') OBJTYPE(QUEUE) PRINCIPAL('app') AUTHADD(PASSID)") {
		t.Errorf("runmqsc was given %q, which leaves the user without reports", s)
	}
	e.mu.Unlock()

	config.MQSC = "NONSENSE"
	_, err = testcontainers.Run(t.Context(), config)
	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil || !strings.Contains(err.Error(), "AMQ8405I") || !e.removed {
		t.Errorf("after bad MQSC the error is %v, and whether the container was removed is %v", err, e.removed)
	}
}
