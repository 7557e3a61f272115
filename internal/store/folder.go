package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/rs/zerolog"
)

// The files of a data folder, beside JetStream's own.
const (
	lockName    = "lock"
	tipName     = "tip"
	ballastName = "ballast"
)

// minFree is what JetStream is given to start in. It rewrites files as it recovers.
const minFree = 256 << 10

// folder is a locked data folder. It is the [host] of the embedded log.
type folder struct {
	*space
	lock *flock.Flock
	tip  *tipFile
}

func openFolder(dir string, maxBytes int64, log zerolog.Logger) (*folder, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	f := &folder{
		space: &space{dir: dir, ballastPath: filepath.Join(dir, ballastName), maxBytes: maxBytes, log: log},
		lock:  flock.New(filepath.Join(dir, lockName)),
	}
	if locked, err := f.lock.TryLock(); err != nil {
		return nil, err
	} else if !locked {
		return nil, fmt.Errorf("%w: stop that one, or give this one another data_dir", ErrLocked)
	}
	if err := f.loadTip(); err != nil {
		return nil, errors.Join(err, f.lock.Unlock())
	}
	return f, nil
}

func (f *folder) tipPath() string { return filepath.Join(f.dir, tipName) }

// loadTip makes the tip before JetStream makes anything, so a stream without one has lost it.
func (f *folder) loadTip() error {
	seq, waived, err := readTip(f.tipPath())
	switch {
	case errors.Is(err, errBadTip):
		return f.badTip(err.Error())
	case errors.Is(err, fs.ErrNotExist):
		if _, err = os.Stat(filepath.Join(f.dir, server.JetStreamStoreDir)); err == nil {
			return f.badTip("is missing")
		} else if errors.Is(err, fs.ErrNotExist) {
			err = createTip(f.tipPath())
		}
	case waived:
		f.log.Warn().Str("file", f.tipPath()).Msg("accepting the log as far as it goes, as the tip file asks")
	}
	if err != nil {
		return err
	}
	f.tip, err = openTip(f.tipPath(), seq)
	return err
}

func (f *folder) badTip(problem string) error {
	return fmt.Errorf("%w: the tip file %s, so a loss at the log's end cannot be ruled out; %s",
		ErrDamaged, problem, f.remedy(true))
}

// makeRoomToStart spends the ballast if it has to.
func (f *folder) makeRoomToStart() error {
	disk, err := measureDisk(f.dir)
	if err == nil && disk.free < max(minFree, disk.ballast()) {
		if err = f.releaseBallast(); err == nil {
			disk, err = measureDisk(f.dir)
		}
	}
	if err == nil && disk.free < minFree {
		return fmt.Errorf("%w: the disk has %d bytes free and needs %d", ErrNoSpace, disk.free, minFree)
	}
	return err
}

// dropIndex makes JetStream recover from its blocks, as after a crash, checking each entry's hash.
// With its index it trusts them, and one flipped bit in a sequence number sends it into a loop
// that takes all memory.
func (f *folder) dropIndex(stream string) error {
	return removeIfPresent(filepath.Join(
		f.dir, server.JetStreamStoreDir, server.DEFAULT_GLOBAL_ACCOUNT, "streams", stream, "msgs", "index.db"))
}

func removeIfPresent(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (f *folder) confirmed(Seq) Seq { return f.tip.load() }

func (f *folder) synced(seq Seq, bytes int) error {
	f.grow(int64(bytes))
	return markNoSpace(f.tip.advance(seq))
}

func (f *folder) remedy(endOnly bool) string {
	remedy := fmt.Sprintf("restore %s from a backup, or move it aside to start empty", f.dir)
	if endOnly {
		remedy += fmt.Sprintf(", or replace the text of %s with the word %q to go on with what is left,"+
			" which may lose or repeat the newest messages", f.tipPath(), acceptWord)
	}
	return remedy
}

func (f *folder) close() error {
	f.space.close()
	return errors.Join(f.tip.close(), f.lock.Unlock())
}

// markNoSpace lets callers recognise a full disk on any system.
func markNoSpace(err error) error {
	if isDiskFull(err) && !errors.Is(err, ErrNoSpace) {
		return fmt.Errorf("%w: %w", ErrNoSpace, err)
	}
	return err
}
