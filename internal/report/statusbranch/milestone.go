package statusbranch

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/go-git/go-git/v5/plumbing/object"
	"sigs.k8s.io/yaml"

	"github.com/trimtab-dev/trimtab/inventory"
)

// milestones is the part of a file by which the next daemon tells whether the cluster has been restored.
type milestones struct {
	Milestone inventory.Milestone `json:"milestone,omitempty"`
	// OtherMilestones are those of other clusters that have written the file under the same name.
	OtherMilestones []inventory.Milestone `json:"otherMilestones,omitempty"`
}

// all has the last writer's first.
func (m milestones) all() []inventory.Milestone {
	if m.Milestone == "" {
		return slices.Clone(m.OtherMilestones)
	}
	return append([]inventory.Milestone{m.Milestone}, m.OtherMilestones...)
}

// with returns those that a writer with the given one leaves in their place.
func (m milestones) with(own inventory.Milestone) milestones {
	const most = 8
	others := slices.DeleteFunc(m.all(), own.SharesPlace)
	return milestones{own, others[:min(len(others), most)]}
}

func (m milestones) traces(app string, objects []inventory.Key) (traces []inventory.Trace) {
	for _, milestone := range m.all() {
		traces = append(traces, inventory.Trace{App: app, Milestone: milestone, Objects: objects})
	}
	return traces
}

var milestoneFile = attachment{name: ".milestone", subject: "An object was protected"}

// sourceMilestone is the content of milestoneFile.
type sourceMilestone struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	milestones
}

func decodeMilestone(content []byte) (f sourceMilestone) {
	_ = yaml.Unmarshal(content, &f) // a damaged one is written anew
	return f
}

func (b *Branch) milestoneIn(tree listing) (inventory.Milestone, error) {
	content, err := b.content(tree, milestoneFile)
	return decodeMilestone(content).Milestone, err
}

// reportMilestone commits the source's own, if it has passed one that the branch may lack.
func (b *Branch) reportMilestone(ctx context.Context, own inventory.Milestone) error {
	if own == "" || own == b.milestone {
		return nil
	}
	err := b.amend(ctx, milestoneFile, func(content []byte) []byte {
		if before := decodeMilestone(content); before.Milestone != own {
			content, _ = yaml.Marshal(sourceMilestone{apiVersion, "SourceMilestone", before.with(own)}) // it is only strings
		}
		return content
	})
	if err == nil {
		b.milestone = own
	}
	return err
}

// traces returns those that the branch has under this writer's name.
func (b *Branch) traces(ctx context.Context) (traces []inventory.Trace, err error) {
	if err := b.turn.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer b.turn.Release(1)
	tree, err := b.newest(ctx)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(tree, func(name string, _ object.TreeEntry) bool { return path.Dir(name) != b.dir() })
	files, err := b.decode(tree)
	if err != nil {
		return nil, err
	}
	for name, f := range files {
		traces = append(traces, f.traces(subjectOf(name), f.Objects)...)
	}
	content, err := b.content(tree, milestoneFile)
	return append(traces, decodeMilestone(content).traces(inventory.WholeSource, nil)...), err
}
