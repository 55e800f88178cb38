package realnode

import (
	"archive/tar"
	_ "crypto/sha256" // for digest
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
)

// Busybox is an image that every node has. It is made from the machine's busybox.
const Busybox = "busybox:sandbox"

// pause holds each pod's namespaces. The settings of containerd name it.
const pause = "sandbox.trimtab.dev/pause:1"

// File is one of an image's. Any user may read and run it.
type File struct {
	// CopyOf is the path of a file of the machine.
	CopyOf string
	// LinkTo makes it a symbolic link instead.
	LinkTo string
}

// WriteImages writes an archive as docker save does. Each of the images, which
// are by name, has the same files, which are by absolute path, and an empty /tmp.
func WriteImages(w io.Writer, files map[string]File, images map[string]oci.ImageConfig) error {
	layer, err := os.CreateTemp("", "trimtab-layer-")
	if err != nil {
		return err
	}
	defer os.Remove(layer.Name())
	defer layer.Close()
	digester := digest.Canonical.Digester()
	if err := writeLayer(io.MultiWriter(layer, digester.Hash()), files); err != nil {
		return err
	}
	const layerName = "layer.tar"
	archive := tar.NewWriter(w)
	if err := addFile(archive, layerName, File{CopyOf: layer.Name()}); err != nil {
		return err
	}
	type entry struct {
		Config           string
		RepoTags, Layers []string
	}
	var manifest []entry
	for name, config := range images {
		file := fmt.Sprintf("config-%d.json", len(manifest))
		manifest = append(manifest, entry{Config: file, RepoTags: []string{name}, Layers: []string{layerName}})
		image := oci.Image{
			Platform: oci.Platform{OS: "linux", Architecture: runtime.GOARCH},
			Config:   config,
			RootFS:   oci.RootFS{Type: "layers", DiffIDs: []digest.Digest{digester.Digest()}},
		}
		if err := addJSON(archive, file, image); err != nil {
			return err
		}
	}
	if err := addJSON(archive, "manifest.json", manifest); err != nil {
		return err
	}
	return archive.Close()
}

func writeLayer(w io.Writer, files map[string]File) error {
	layer := tar.NewWriter(w)
	if err := layer.WriteHeader(&tar.Header{Name: "tmp", Typeflag: tar.TypeDir, Mode: 0o1777}); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := addFile(layer, strings.TrimPrefix(name, "/"), files[name]); err != nil {
			return err
		}
	}
	return layer.Close()
}

func addFile(archive *tar.Writer, name string, file File) error {
	if file.LinkTo != "" {
		return archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Mode: 0o755, Linkname: file.LinkTo})
	}
	source, err := os.Open(file.CopyOf)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: info.Size()}); err != nil {
		return err
	}
	_, err = io.Copy(archive, source)
	return err
}

func addJSON(archive *tar.Writer, name string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(encoded))}); err != nil {
		return err
	}
	_, err = archive.Write(encoded)
	return err
}

func writeBuiltInImages(w io.Writer, busybox string) error {
	applets, err := exec.Command(busybox, "--list").Output()
	if err != nil {
		return fmt.Errorf("%s --list: %w", busybox, err)
	}
	files := map[string]File{}
	for applet := range strings.FieldsSeq(string(applets)) {
		files[path.Join("/bin", applet)] = File{LinkTo: "busybox"}
	}
	files["/bin/busybox"] = File{CopyOf: busybox}
	env := []string{"PATH=/bin"}
	return WriteImages(w, files, map[string]oci.ImageConfig{
		Busybox: {Env: env, Cmd: []string{"sh"}},
		pause:   {Env: env, Entrypoint: []string{"sleep", "2147483647"}},
	})
}
