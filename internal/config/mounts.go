package config

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/render"
)

// podSpec is the part of a pod that decides what a container finds at a path.
type podSpec struct {
	Containers []container
	Volumes    []volume
}

type container struct {
	Image         string
	Command, Args []string
	VolumeMounts  []struct{ Name, MountPath, SubPath string }
}

type volume struct {
	Name string
	projection
	Projected struct{ Sources []projection }
}

type projection struct{ ConfigMap, Secret *selection }

type selection struct {
	Name, SecretName string
	Items            []struct{ Key, Path string }
}

// daemon is a container that runs trimtab.
type daemon struct {
	image string
	// files are those at its --config, by name. whole is false if there may be others.
	files map[string]value
	whole bool
}

func daemonsOf(o render.Object, namespace string, holders map[holderKey]*holder) (all []daemon) {
	var workload struct {
		Spec struct{ Template struct{ Spec podSpec } }
	}
	if o.Group != "apps" || !bytes.Contains(o.JSON, []byte(`"--config`)) {
		return nil
	}
	if err := json.Unmarshal(o.JSON, &workload); err != nil {
		return nil // the server says what is wrong with it
	}
	find := func(kind, name string) *holder { return holders[holderKey{kind, namespace, name}] }
	pod := workload.Spec.Template.Spec
	for _, c := range pod.Containers {
		words := slices.Concat(c.Command, c.Args)
		at := configPath(words)
		if at == "" || !slices.Contains(words, "run") {
			continue
		}
		d := daemon{image: c.Image}
		d.files, d.whole = pod.filesAt(c, at, find)
		// Other programs have a run and a --config too.
		program, _, _ := strings.Cut(strings.ReplaceAll(path.Base(c.Image), "@", ":"), ":")
		named := len(c.Command) == 0 && program == "trimtab" || path.Base(words[0]) == "trimtab"
		if named || slices.ContainsFunc(slices.Collect(maps.Values(d.files)), func(v value) bool { return isConfiguration(v.text()) }) {
			all = append(all, d)
		}
	}
	return all
}

func configPath(words []string) (found string) {
	for i, word := range words {
		if given, joined := strings.CutPrefix(word, "--config="); joined {
			found = path.Clean(given)
		} else if word == "--config" && i+1 < len(words) {
			found = path.Clean(words[i+1])
		}
	}
	return found
}

// filesAt returns what Read would find at a path in a container.
func (p podSpec) filesAt(c container, at string, find func(kind, name string) *holder) (files map[string]value, whole bool) {
	files = map[string]value{}
	covered := false
	known := !strings.Contains(at, "$(")
	for _, mount := range c.VolumeMounts {
		root := path.Clean(mount.MountPath)
		covers := root == at || strings.HasPrefix(at, root+"/")
		i := slices.IndexFunc(p.Volumes, func(v volume) bool { return v.Name == mount.Name })
		if i < 0 || !covers && path.Dir(root) != at {
			continue
		}
		content, complete := p.Volumes[i].content(find)
		covered = covered || covers
		known = known && complete
		for name, v := range content {
			inner, mounted := strings.CutPrefix(name+"/", strings.TrimLeft(path.Clean("/"+mount.SubPath)+"/", "/"))
			full := path.Join(root, inner)
			if mounted && (full == at || path.Dir(full) == at && isConfigurationFile(path.Base(full))) {
				files[path.Base(full)] = v
			}
		}
	}
	return files, covered && known
}

// content returns a volume's files, and whether those are all.
func (v volume) content(find func(kind, name string) *holder) (files map[string]value, complete bool) {
	sources := v.Projected.Sources
	if sources == nil {
		sources = []projection{v.projection}
	}
	files = map[string]value{}
	complete = true
	for _, source := range sources {
		kind := "ConfigMap"
		selected := source.ConfigMap
		if selected == nil {
			kind = "Secret"
			selected = cmp.Or(source.Secret, &selection{})
		}
		h := find(kind, cmp.Or(selected.Name, selected.SecretName))
		if h == nil || h.values == nil {
			complete = false
			continue
		}
		for key := range h.values {
			if len(selected.Items) == 0 {
				files[key] = value{h, key}
			}
			for _, item := range selected.Items {
				if item.Key == key {
					files[path.Clean(item.Path)] = value{h, key}
				}
			}
		}
	}
	return files, complete
}
