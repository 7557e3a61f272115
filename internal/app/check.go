package app

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/mqgateway/mqgateway/internal/config"
)

// Check reads the configuration at path and writes its warnings to out. Its error lists every mistake.
func Check(out io.Writer, path string) error {
	c, err := config.Load(path)
	if err != nil {
		return err
	}
	for _, w := range c.Warnings {
		fmt.Fprintf(out, "%s: warning: %s\n", w.Position, w.Message)
	}
	_, err = fmt.Fprintf(out, "%s has no mistakes\n", path)
	return err
}

// Init writes a first configuration to path: one for the simulator or, with mqDev, one for IBM's
// developer container. It never replaces a file.
func Init(path string, mqDev bool) error {
	starter := config.Starter
	if mqDev {
		starter = config.MQDevStarter
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists; move it away, or name another file with -c", path)
	} else if err != nil {
		return err
	}
	_, err = f.WriteString(starter)
	if err = errors.Join(err, f.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
