// Package version says which build of the gateway is running.
package version

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
)

// stamped is set by the linker, for a build that names its own version.
var stamped string

// Build describes the running program.
type Build struct {
	Version  string `json:"version"`
	Commit   string `json:"commit,omitempty"` // if it was built in a checkout
	Go       string `json:"go"`
	Platform string `json:"platform"`
	MQI      bool   `json:"mqi"` // it is linked with IBM's client
}

// Current describes this build. Go derives the version from the checkout's tag or commit.
func Current() Build {
	b := Build{Version: stamped, Go: runtime.Version(), Platform: runtime.GOOS + "/" + runtime.GOARCH}
	if info, ok := debug.ReadBuildInfo(); ok {
		b.Version = cmp.Or(b.Version, strings.Trim(info.Main.Version, "()"))
		for _, s := range info.Settings {
			switch s.Key {
			case "vcs.revision":
				b.Commit = s.Value
			case "-tags":
				b.MQI = slices.Contains(strings.Split(s.Value, ","), "ibmmq")
			}
		}
	}
	b.Version = cmp.Or(b.Version, "devel")
	return b
}
