package helm

import (
	"path"
	"regexp"
	"slices"

	"helm.sh/helm/v4/pkg/chart/common"
	chart "helm.sh/helm/v4/pkg/chart/v2"
)

// revisionUse matches the ways in which a template comes by the revision's number.
var revisionUse = regexp.MustCompile(`\.Revision\b|"Revision\\?"`)

// showsRevision looks in values and other files too, since tpl makes templates of them.
func showsRevision(c *chart.Chart, r Release) bool {
	return revisionUse.Match(r.Values) || revisionUse.Match(r.Fallback) || slices.ContainsFunc(family(c), func(member *chart.Chart) bool {
		return slices.ContainsFunc(member.Raw, func(file *common.File) bool {
			return path.Ext(file.Name) != ".md" && path.Base(file.Name) != "NOTES.txt" && revisionUse.Match(file.Data)
		})
	})
}
