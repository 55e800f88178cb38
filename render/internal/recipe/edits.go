package recipe

import (
	"cmp"
	"maps"
	"slices"

	"sigs.k8s.io/kustomize/api/types"
)

// ApplyTo changes a kustomization as Flux and Argo CD do before they build it.
func (e Edits) ApplyTo(k *types.Kustomization) {
	k.Namespace = cmp.Or(e.Namespace, k.Namespace)
	k.NamePrefix = cmp.Or(e.NamePrefix, k.NamePrefix)
	k.NameSuffix = cmp.Or(e.NameSuffix, k.NameSuffix)
	k.Patches = slices.Concat(k.Patches, e.Patches)
	for _, component := range e.Components {
		if !e.DistinctComponents || !slices.Contains(k.Components, component) {
			k.Components = append(k.Components, component)
		}
	}
	k.Labels = slices.Concat(k.Labels, e.Labels)
	k.CommonLabels = overlaid(k.CommonLabels, e.CommonLabels) //nolint:staticcheck // Argo CD sets this very field
	k.CommonAnnotations = overlaid(k.CommonAnnotations, e.CommonAnnotations)
	k.Images = replaced(k.Images, withKeptParts(e.Images, k.Images), func(i types.Image) string { return i.Name })
	k.Replicas = replaced(k.Replicas, e.Replicas, func(r types.Replica) string { return r.Name })
	if e.BuildMetadata != nil {
		k.BuildMetadata = e.BuildMetadata
	}
	// This lets kustomize build a folder with nothing in it.
	if k.CheckEmpty() != nil {
		k.Resources = []string{}
		k.Namespace = "default"
	}
}

// withKeptParts fills in each * of some images from their namesakes, as kustomize edit does.
func withKeptParts(images, before []types.Image) []types.Image {
	images = slices.Clone(images)
	for i := range images {
		image := &images[i]
		var was types.Image
		if at := slices.IndexFunc(before, func(other types.Image) bool { return other.Name == image.Name }); at >= 0 {
			was = before[at]
		}
		for part, kept := range map[*string]string{&image.NewName: was.NewName, &image.NewTag: was.NewTag, &image.Digest: was.Digest} {
			if *part == "*" {
				*part = kept
			}
		}
	}
	return images
}

func overlaid(under, over map[string]string) map[string]string {
	if len(over) == 0 {
		return under
	}
	all := map[string]string{}
	maps.Copy(all, under)
	maps.Copy(all, over)
	return all
}

// replaced puts each item in the place of its namesake, or else last.
func replaced[T any](list, items []T, nameOf func(T) string) []T {
	for _, item := range items {
		if i := slices.IndexFunc(list, func(other T) bool { return nameOf(other) == nameOf(item) }); i >= 0 {
			list[i] = item
		} else {
			list = append(list, item)
		}
	}
	return list
}
