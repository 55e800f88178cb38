package download

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"oras.land/oras-go/v2/registry"
)

// Pin names one chart or artifact in a registry's repository. With both fields, the digest
// decides, and the tag must not name anything else.
type Pin struct {
	// Tag has + where the registry has _.
	Tag, Digest string
}

// String gives TAG, DIGEST or TAG@DIGEST.
func (p Pin) String() string { return strings.Trim(p.Tag+"@"+p.Digest, "@") }

// SplitReference takes the :TAG and @DIGEST off the end of a chart's name or
// oci:// URL, and joins them with a version that was given beside it. That may
// be a digest too. The Pin is zero if nothing but the version says which chart
// is meant. As in helm, a version must be the same as a tag, and is checked
// against a digest.
func SplitReference(reference, version string) (bare string, pin Pin, err error) {
	dir, name := path.Split(reference)
	name, digest, hasDigest := strings.Cut(name, "@")
	name, tag, hasTag := strings.Cut(name, ":")
	versionTag, versionDigest, hasVersionDigest := strings.Cut(version, "@")
	if strings.Contains(versionTag, ":") {
		versionTag = ""
		versionDigest = version
		hasVersionDigest = true
	}
	if !hasTag && !hasDigest && !hasVersionDigest {
		return reference, Pin{}, nil
	}
	switch {
	case hasTag && !isTag(tag):
		return "", Pin{}, fmt.Errorf("%q is not a tag; give one such as 1.2.3, or a range as the version", tag)
	case hasTag && versionTag != "" && asTag(tag) != asTag(versionTag):
		return "", Pin{}, fmt.Errorf("it names the tag %s, but the version is %s; remove one of them", tag, versionTag)
	case hasDigest && hasVersionDigest && digest != versionDigest:
		return "", Pin{}, fmt.Errorf("it names the digest %s, but the version is %s; remove one of them", digest, versionDigest)
	}
	pin = Pin{Tag: strings.ReplaceAll(cmp.Or(tag, versionTag), "_", "+"), Digest: cmp.Or(digest, versionDigest)}
	if (hasDigest || hasVersionDigest) && (registry.Reference{Reference: pin.Digest}).ValidateReferenceAsDigest() != nil {
		return "", Pin{}, fmt.Errorf("%q is not a digest; give sha256: and 64 hexadecimal digits, as the push has printed them", pin.Digest)
	}
	if !isTag(pin.Tag) {
		pin.Tag = "" // a range beside a digest, which helm passes over too
	}
	return dir + name, pin, nil
}

func asTag(version string) string { return strings.ReplaceAll(version, "+", "_") }

func isTag(version string) bool {
	return registry.Reference{Reference: asTag(version)}.ValidateReferenceAsTag() == nil
}
