package realnode

import (
	"embed"
	"io/fs"
	"os"
	"path/filepath"
)

// What the node sees. The files in the folder settings have the same paths.
const (
	sharedMount   = "/run/sandbox/shared"
	programsMount = "/run/sandbox/bin"
	volumes       = "/var/lib/sandbox/volumes"
	apiSocket     = "api.sock"
)

//go:embed settings
var settings embed.FS

// writeFolders lays out what the first process will mount.
func writeFolders(options Options, programs map[string]string) error {
	if err := os.RemoveAll(filepath.Join(options.Dir, privateFolder)); err != nil {
		return err
	}
	for _, folder := range []string{programsFolder, sharedFolder} {
		if err := os.MkdirAll(filepath.Join(options.Dir, folder), 0o700); err != nil {
			return err
		}
	}
	for name, path := range programs {
		if err := os.Symlink(path, filepath.Join(options.Dir, programsFolder, name)); err != nil {
			return err
		}
	}
	files := map[string][]byte{"ca.crt": options.CA, "kubelet.crt": options.Cert, "kubelet.key": options.Key}
	entries, _ := fs.ReadDir(settings, "settings") // it is embedded, as are its files
	for _, entry := range entries {
		files[entry.Name()], _ = settings.ReadFile("settings/" + entry.Name())
	}
	shared := filepath.Join(options.Dir, sharedFolder)
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(shared, name), content, 0o600); err != nil {
			return err
		}
		// Unlike the mode of a new file, this does not depend on the umask.
		if err := os.Chmod(filepath.Join(shared, name), 0o644); err != nil {
			return err
		}
	}
	return os.Chmod(shared, 0o755)
}
