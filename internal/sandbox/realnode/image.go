package realnode

import (
	"archive/tar"
	"bytes"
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
	Content []byte
	// LinkTo makes it a symbolic link.
	LinkTo string
}

// WriteImages writes an archive as docker save does. Each of the images, which
// are by name, has the same files, which are by absolute path, and an empty /tmp.
func WriteImages(w io.Writer, files map[string]File, images map[string]oci.ImageConfig) error {
	var layer bytes.Buffer
	if err := writeTar(&layer, files, "tmp"); err != nil {
		return err
	}
	type entry struct {
		Config           string
		RepoTags, Layers []string
	}
	var manifest []entry
	archive := map[string]File{"layer.tar": {Content: layer.Bytes()}}
	rootFS := oci.RootFS{Type: "layers", DiffIDs: []digest.Digest{digest.FromBytes(layer.Bytes())}}
	for name, config := range images {
		encoded, err := json.Marshal(oci.Image{Platform: oci.Platform{OS: "linux", Architecture: runtime.GOARCH}, Config: config, RootFS: rootFS})
		if err != nil {
			return err
		}
		file := digest.FromBytes(encoded).Encoded() + ".json"
		archive[file] = File{Content: encoded}
		manifest = append(manifest, entry{Config: file, RepoTags: []string{name}, Layers: []string{"layer.tar"}})
	}
	encoded, err := json.Marshal(manifest)
	if err != nil {
		return err
	}
	archive["manifest.json"] = File{Content: encoded}
	return writeTar(w, archive)
}

// writeTar also writes scratch folders, to which any user may write.
func writeTar(w io.Writer, files map[string]File, scratch ...string) error {
	archive := tar.NewWriter(w)
	for _, name := range scratch {
		if err := archive.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeDir, Mode: 0o1777}); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		header := &tar.Header{Name: strings.TrimPrefix(name, "/"), Mode: 0o755, Size: int64(len(file.Content)), Linkname: file.LinkTo}
		if file.LinkTo != "" {
			header.Typeflag = tar.TypeSymlink
		}
		if err := archive.WriteHeader(header); err != nil {
			return err
		}
		if _, err := archive.Write(file.Content); err != nil {
			return err
		}
	}
	return archive.Close()
}

func writeBuiltInImages(w io.Writer, busybox string) error {
	program, err := os.ReadFile(busybox)
	if err != nil {
		return err
	}
	applets, err := exec.Command(busybox, "--list").Output()
	if err != nil {
		return fmt.Errorf("%s --list: %w", busybox, err)
	}
	files := map[string]File{}
	for applet := range strings.FieldsSeq(string(applets)) {
		files[path.Join("/bin", applet)] = File{LinkTo: "busybox"}
	}
	files["/bin/busybox"] = File{Content: program}
	env := []string{"PATH=/bin"}
	return WriteImages(w, files, map[string]oci.ImageConfig{
		Busybox: {Env: env, Cmd: []string{"sh"}},
		pause:   {Env: env, Entrypoint: []string{"sleep", "2147483647"}},
	})
}
