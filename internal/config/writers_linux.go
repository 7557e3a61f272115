package config

import (
	"encoding/binary"
	"maps"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"
)

// writers knows which files have been written to and not yet closed. Half of a YAML file is often
// valid, so a slow writer's pause must not pass for the end. Without inotify it knows of none.
type writers struct {
	fd      int            // negative without inotify
	folders map[string]int // watch descriptors, by path without symlinks
	open    map[entry]bool
}

// entry is a file in a watched folder.
type entry struct {
	folder int
	name   string
}

func newWriters() *writers {
	fd, _ := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	return &writers{fd: fd, open: map[entry]bool{}}
}

func (w *writers) close() { _ = unix.Close(w.fd) }

// follow watches the folders of s, and no others.
func (w *writers) follow(s sources) {
	folders, kept := map[string]int{}, map[int]bool{}
	watch := func(folder string) {
		const events = unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_DELETE | unix.IN_MOVE | unix.IN_EXCL_UNLINK
		if wd, err := unix.InotifyAddWatch(w.fd, folder, events); err == nil {
			folders[folder], kept[wd] = wd, true
		}
	}
	for path := range s.files {
		watch(filepath.Dir(resolved(path)))
	}
	for pattern := range s.globs {
		matches, _ := filepath.Glob(filepath.Dir(pattern))
		for _, folder := range matches {
			watch(resolved(folder))
		}
	}
	for _, wd := range w.folders {
		if !kept[wd] {
			_, _ = unix.InotifyRmWatch(w.fd, uint32(wd))
		}
	}
	w.folders = folders
	maps.DeleteFunc(w.open, func(e entry, _ bool) bool { return !kept[e.folder] })
}

// busy reports whether any file of s is being written.
func (w *writers) busy(s sources) bool {
	w.readEvents()
	paths := slices.Collect(maps.Keys(s.files))
	for _, matches := range s.globs {
		paths = append(paths, matches...)
	}
	for _, path := range paths {
		path = resolved(path)
		if w.open[entry{w.folders[filepath.Dir(path)], filepath.Base(path)}] {
			return true
		}
	}
	return false
}

func (w *writers) readEvents() {
	const maxReads = 256 // a busy neighbour of the files must not hold up the watcher
	var buf [4096]byte
	for range maxReads {
		n, err := unix.Read(w.fd, buf[:])
		if err != nil {
			return
		}
		// An event is wd, mask, cookie and len, then a padded name of that length.
		for b, order := buf[:n], binary.NativeEndian; len(b) > 0; {
			end := unix.SizeofInotifyEvent + order.Uint32(b[12:])
			e := entry{int(order.Uint32(b)), unix.ByteSliceToString(b[unix.SizeofInotifyEvent:end])}
			switch mask := order.Uint32(b[4:]); {
			case mask&unix.IN_Q_OVERFLOW != 0:
				clear(w.open)
			case mask&unix.IN_MODIFY != 0:
				w.open[e] = true
			default:
				delete(w.open, e)
			}
			b = b[end:]
		}
	}
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}
