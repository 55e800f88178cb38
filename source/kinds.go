package source

import (
	"cmp"
	"errors"
	"slices"
	"time"
)

// kind is a kind of source. The package's documentation says what one must provide.
type kind struct {
	// schemes are those of its URLs.
	schemes []string
	// claims reports whether a location is of this kind. It sends no request.
	claims func(location string, options Options) bool
	// hasRefs is true if it heeds Options.Ref and Options.KeyFiles, which Open otherwise refuses.
	hasRefs bool
	// open returns the source without reading it.
	open func(location string, options Options) (Source, error)
}

// kinds are tried in order. Git claims every URL, so a kind with a scheme of its
// own goes before it. Any other location is a directory.
var kinds = []kind{
	{schemes: []string{"oci"}, claims: func(location string, _ Options) bool { return isRegistry(location) }, hasRefs: true, open: openOCI},
	{schemes: []string{"https", "http", "ssh", "file"}, claims: isGit, hasRefs: true, open: openGit},
	{claims: func(string, Options) bool { return true }, open: openDirectory},
}

// Schemes lists those that the URL of a source may have.
func Schemes() (all []string) {
	for _, k := range kinds {
		all = append(all, k.schemes...)
	}
	return all
}

// Open returns the source at location without reading it. An oci:// URL is an
// artifact. Any other URL, a bare repository, and a directory with Options.Ref are
// read as git; any other directory is read as the files lie.
func Open(location string, options Options) (Source, error) {
	options.Interval = cmp.Or(options.Interval, 15*time.Second)
	k := kinds[slices.IndexFunc(kinds, func(k kind) bool { return k.claims(location, options) })]
	if !k.hasRefs && (options.Ref != "" || len(options.KeyFiles) > 0) {
		return nil, errors.New("the source is not read as a git repository, so it has no ref and no signatures to check")
	}
	return k.open(location, options)
}
