package source

import (
	"cmp"
	"time"
)

// kind is a kind of source. The package's documentation says what one must provide.
type kind struct {
	// claims reports whether a location is of this kind. It sends no request.
	claims func(location string, options Options) bool
	// open returns the source without reading it.
	open func(location string, options Options) (Source, error)
}

// kinds are tried in order. Git claims every URL, so a kind with a scheme of its
// own goes before it. A location that none claims is a directory.
var kinds = []kind{
	{claims: isGit, open: openGit},
}

// Open returns the source at location without reading it. A URL, a bare
// repository, and a directory with Options.Ref are read as git; any other
// directory is read as the files lie.
func Open(location string, options Options) (Source, error) {
	options.Interval = cmp.Or(options.Interval, 15*time.Second)
	for _, k := range kinds {
		if k.claims(location, options) {
			return k.open(location, options)
		}
	}
	return openDirectory(location, options)
}
