// Package check finds the faults of rendered Apps that show with no cluster. It is pure.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/internal/kube/schemas"
	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/render/dialect"
	"github.com/trimtab-dev/trimtab/sync/diff"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
)

// Checker judges the Apps of one cluster.
type Checker struct {
	// Schemas is given the Apps' CRDs.
	Schemas *schemas.Set
	Locator Locator
	// Elsewhere has the Apps of other clusters.
	Elsewhere map[string]string
}

// checked is an App with what has been found.
type checked struct {
	finding diff.Finding
	target  *desired.Target
}

func (c *checked) fail(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if c.target.Bundle != nil {
		text = c.target.Bundle.Secrets().Clean(text)
	}
	c.finding.Errors = append(c.finding.Errors, text)
}

// Run returns a finding for each App, in their order.
func (ch Checker) Run(apps []dialect.Found) (findings []diff.Finding) {
	builder := desired.Builder{Digester: desired.Digester("check")}
	said := desired.Statement{Apps: map[string]*desired.Target{}, Elsewhere: ch.Elsewhere}
	var all []*checked
	for _, found := range apps {
		c := &checked{finding: newFinding(found), target: builder.Target(found.App, found.Output, found.Err)}
		said.Apps[found.App.Name] = c.target
		all = append(all, c)
		ch.read(c)
	}
	wanted := (&desired.State{}).Next(said, nil)
	first := map[inventory.Key]declarer{}
	for _, c := range all {
		if _, err := wanted.Needs(c.finding.App); err != nil && concerns(err, c.finding.App) {
			c.fail("%s: %v", c.target.App.Position, err)
		}
		if c.target.Bundle != nil {
			ch.checkObjects(c, first)
		}
		findings = append(findings, c.finding)
	}
	return findings
}

// concerns is false for the fault of an App further down, which that one is told of.
func concerns(err error, app string) bool {
	return strings.HasPrefix(err.Error(), app+" depends") || strings.Contains(err.Error(), "cycle: "+app+" -> ")
}

func newFinding(found dialect.Found) diff.Finding {
	app := found.App
	f := diff.Finding{App: app.Name, Cluster: found.Cluster, Stray: found.Stray, Position: app.Position, DeclaredBy: app.Foreign.DeclaredBy}
	switch {
	case app.Foreign.Set.Name != "":
		f.DeclaredBy = app.Foreign.Set
	case f.DeclaredBy.Name != "", app.Position == "":
	case app.Set != "":
		f.DeclaredBy = render.ObjectName{Kind: "AppSet", Name: app.Set}
	default:
		f.DeclaredBy = render.ObjectName{Kind: "App", Name: app.Name}
	}
	return f
}

// read notes what an App's render has said, and learns its CRDs.
func (ch Checker) read(c *checked) {
	t := c.target
	switch {
	case errors.Is(t.Err, render.ErrGuessed), t.Err != nil && strings.Contains(t.Err.Error(), render.StandInMark):
		c.finding.Notices = []string{"it is not checked, as it cannot be rendered with stand-ins for what needs a key or a cluster: " + t.Err.Error()}
		return
	case t.Err != nil && t.App.Position != "" && !strings.HasPrefix(t.Err.Error(), t.App.Position):
		c.fail("%v (declared at %s)", t.Err, t.App.Position)
		return
	case t.Err != nil:
		c.fail("%v", t.Err)
		return
	}
	c.finding.Notices = t.Bundle.Notices
	c.finding.Objects = len(t.Bundle.Objects)
	for _, o := range t.Bundle.Objects {
		if o.Manifest.GroupVersionKind != kinds.CRD.WithVersion("v1") {
			continue
		}
		if err := ch.Schemas.Define(o.Manifest.Content().Object); err != nil {
			c.finding.Notices = append(slices.Clip(c.finding.Notices), fmt.Sprintf("%s: the objects of %s are not checked: %v", o.Manifest.Position, o.Name(), err))
		}
	}
}

// Define gives a Set the CRDs of some Apps, and reports whether there are any.
func Define(set *schemas.Set, apps []dialect.Found) (found bool) {
	for _, app := range apps {
		for _, o := range cmp.Or(app.Output, &render.Output{}).Objects {
			if o.GroupKind() == kinds.CRD.GroupKind {
				_ = set.Define(o.Content().Object) // a Checker tells of the error
				found = true
			}
		}
	}
	return found
}

// declarer is where an object is declared.
type declarer struct{ app, position string }

// checkObjects takes, and adds to, the first declarer of each object.
func (ch Checker) checkObjects(c *checked, first map[inventory.Key]declarer) {
	t := c.target
	for _, o := range t.Bundle.Objects {
		manifest := o.Manifest
		namespaced, isKnown := ch.Schemas.Namespaced(manifest.GroupKind())
		key := desired.KeyOf(manifest, namespaced || !isKnown)
		if earlier, isTaken := first[key]; isTaken {
			c.fail("%s: %s is declared twice, first at %s by the App %s; remove one of them", manifest.Position, key, earlier.position, earlier.app)
		} else {
			first[key] = declarer{t.App.Name, manifest.Position}
		}
		if refusal := t.App.OutOfBounds(key.GroupKind(), key.Namespace, key.Name); refusal != "" && isKnown {
			c.fail("%s: %s: %s", manifest.Position, key, refusal)
		}
		content := manifest.Content().Object
		for _, fault := range ch.Schemas.Check(content) {
			if fault.IsUnknown || !restsOnStandIn(t, content, fault.Path) {
				c.fail("%s: %s: %s", ch.Locator.locate(t, manifest, fault.Path), key, faultText(o, fault))
			}
		}
	}
}

// faultText keeps to itself the keys of an object in which it is not known what is secret.
func faultText(o *desired.Object, fault schemas.Fault) string {
	if o.Traced().Opaque() && o.Manifest.Kind != "Secret" {
		return "its schema rejects a field, which is not named, as the object may hold secret values anywhere"
	}
	return fault.Message
}
