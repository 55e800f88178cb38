package setup

import (
	"strings"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/source"
)

// aliasesOf returns the other URLs of the source at a location: those of a checkout's remotes, and those that a mirror leads to it from.
func aliasesOf(location string, mirrors []v1alpha1.Mirror) []string {
	plain := func(url string) string {
		return strings.TrimSuffix(strings.TrimSuffix(strings.TrimPrefix(url, "file://"), "/"), ".git")
	}
	aliases := source.RemoteURLs(location)
	for _, mirror := range mirrors {
		if rest, isUnder := strings.CutPrefix(plain(location), plain(mirror.To)); isUnder && (rest == "" || rest[0] == '/') {
			aliases = append(aliases, plain(mirror.From)+rest)
		}
	}
	return aliases
}
