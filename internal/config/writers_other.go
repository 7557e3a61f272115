//go:build !linux

package config

// writers knows nothing here, so only a pause in the changes shows that a write has ended.
type writers struct{}

func newWriters() *writers { return &writers{} }

func (*writers) follow(sources)    {}
func (*writers) busy(sources) bool { return false }
func (*writers) close()            {}
