package config

import (
	"strings"
	"testing"
)

var aToken = "token_hash: 'sha256:" + strings.Repeat("ab", 32) + "'"

func TestAListenerBeyondLoopbackNeedsUsersOrLeave(t *testing.T) {
	for _, address := range []string{"0.0.0.0:80", "[::]:80", "192.0.2.1:80", "gateway.example:80"} {
		listen := "listen: {http: '" + address + "'"
		mistakes(t, []string{"1:16: " + address + " is open to other machines"}, listen+"}")
		mistakes(t, []string{"1:17: " + address + " is open to other machines"}, "listen: {stomp: '"+address+"'}")
		mistakes(t, nil, listen+", allow_unauthenticated: true}")
		mistakes(t, nil, listen+"}\nusers: {a: {"+aToken+"}}")
	}
	mistakes(t, nil, "listen: {http: '[::1]:80', stomp: 'localhost:81'}")
}

func TestMistakesInSecurity(t *testing.T) {
	for content, want := range map[string]string{
		"users: {a: {send: q}}":                                             "needs a password_hash",
		"users: {a: {password_hash: plain}}":                                "not a bcrypt hash",
		"users: {a: {token_hash: plain}}":                                   "not sha256:",
		"users: {a: {certificate: plain}}":                                  "is not a subject",
		"users: {a: {certificate: CN=a}}":                                   "needs listen.tls.client_ca_file",
		"users: {'a:b': {" + aToken + "}}":                                  "hold a colon",
		"users: {a: {" + aToken + "}, b: {" + aToken + "}}":                 "user a has this token already",
		"users: {a: {" + aToken + ", send: /queue/q}}":                      "is not NAME",
		"users: {}\nlisten: {allow_unauthenticated: true}":                  "every client must authenticate",
		"listen: {tls: {cert_file: short}}":                                 "needs the key key_file",
		"listen: {tls: {cert_file: short, key_file: short}}":                "are not a certificate and its key",
		"listen: {tls: {cert_file: a, key_file: a, client_ca_file: short}}": "holds no PEM certificate",
		"encryption_key_file: short":                                        "fewer than 32 characters",
		"encryption_key_file: absent":                                       "cannot read absent",
	} {
		inFolder(t, content, "short", "too short")
		if _, err := Load("gateway.yaml"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

func TestARightOnAnAliasIsWarnedOf(t *testing.T) {
	inFolder(t, "queues: {q: {}}\naliases: {a: {target: q}}\nusers: {u: {"+aToken+", send: [q, a, 'x*']}}")
	c, err := Load("gateway.yaml")
	must(t, err)
	if len(c.Warnings) != 1 || !strings.HasSuffix(c.Warnings[0].Message, "write q") {
		t.Errorf("got %v", c.Warnings)
	}
}
