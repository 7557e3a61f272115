// Package rfh2 reads and writes IBM MQ's MQRFH2 header and its folders.
//
// [mqmd.Walk] finds the headers in message data, and [Parse] splits one into its folders. A [Folder]
// keeps its text as it came and is parsed only on request, so that one of an unknown kind passes
// through untouched. [Header.Append] writes a header whole, and a [Writer] piece by piece; neither
// allocates when the buffer has room. No name or value can change the structure of a folder.
//
// The bodies of JMS map and stream messages share the syntax of folders: see [ParseMap] and [ParseStream].
package rfh2

// The limits on what is read and written. Past them the error is [mqmd.ErrLimit].
const (
	MaxFolders    = 1024    // in one header
	MaxElements   = 1 << 16 // in one folder, at all depths
	MaxEntries    = 1 << 20 // in a map or stream body
	MaxDepth      = 64      // of groups within groups
	MaxNameLength = 4095    // in characters; MQ's own limit
)

// maxGrowth bounds the names that [Leaves] gives for a folder, as a multiple of the folder's size.
// Each repeats the names of its groups, so a small folder could otherwise make gigabytes.
const maxGrowth = 32
