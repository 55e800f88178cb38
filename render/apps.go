package render

// Apps returns the Apps that the trimtab.yaml in dir declares. Where there is
// no such file, dir is one App with the given name.
//
// An error means that the list is not known. A fault in one App's spec is that
// App's Err, and leaves the others alone.
func Apps(files Files, dir, name string) ([]App, error) {
	return listApps(defaultDialect, files, dir, name)
}

// Declare is Apps for the text of a trimtab.yaml that is not in dir. Errors and
// positions call it file.
func Declare(files Files, dir, file string, content []byte) ([]App, error) {
	return declareApps(defaultDialect, files, dir, []declarationFile{{name: file, content: content}})
}

// Pools returns the Pools that the trimtab.yaml in dir declares.
func Pools(files Files, dir string) ([]Pool, error) {
	return listPools(defaultDialect, files, dir)
}

// DeclarePools is Pools for the text of a trimtab.yaml that is not in dir.
func DeclarePools(dir, file string, content []byte) ([]Pool, error) {
	return defaultDialect.pools(dir, declarationFile{name: file, content: content})
}

// IsDeclarationFile reports whether Apps would read the Apps of dir from file, if
// it existed. Both are relative to the source. With the Position of an earlier
// App, it tells a folder that has lost its declarations from one that never had any.
func IsDeclarationFile(dir, file string) bool {
	return defaultDialect.isDeclarationFile(dir, file)
}
