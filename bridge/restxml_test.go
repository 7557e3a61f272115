package bridge_test

import (
	"testing"

	"github.com/mqgateway/mqgateway/mqsim"
)

func TestRESTDeclaresXMLThatMQHasConverted(t *testing.T) {
	r := newRESTRig(t)
	m := mqsim.Text(`<?xml version="1.0" encoding="ISO-8859-1"?><n>Zo` + "\xEB</n>")
	m.CCSID = 819
	r.start().put("IN", m)
	equal(r, "the body", string(r.receive("in").Body), `<?xml version="1.0" encoding="UTF-8"?><n>Zoë</n>`)
}
