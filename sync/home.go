package sync

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
)

// terms are the App's: for one that is removed or not known, the last recorded.
func (p *pass) terms() inventory.Terms {
	if p.target != nil {
		return p.target.terms
	}
	return p.draft.Terms
}

func (p *pass) isHome(key inventory.Key) bool {
	return p.terms().Home != "" && key == namespaceKey(p.terms().Home)
}

func (p *pass) isClaimedInstance() bool {
	terms := p.terms()
	return terms.Home != "" && terms.Owner != "" && !terms.Confined
}

func (p *pass) losesHome() bool { return p.terms().Home != "" && p.world.removed(p.app) }

// createHome comes before the apply, which would take over a namespace that somebody has just made.
func (p *pass) createHome(ctx context.Context, s *step) error {
	if s.live != nil || !p.isHome(s.key) {
		return nil
	}
	body := unstructured.Unstructured{Object: kube.NamespaceBody(s.Name)}
	body.SetLabels(p.owner(p.app).Labels())
	_, err := p.client.Write().Create(ctx, s.ref(), body.Object)
	return err
}

// removeHome deletes only the namespace, which takes all else along.
func (p *pass) removeHome(ctx context.Context, home string) *fault {
	if entry, recorded := p.entry(namespaceKey(home)); recorded {
		if f := p.remove(ctx, nil, []inventory.Entry{entry}); f != nil {
			return f
		}
	}
	if _, left := p.entry(namespaceKey(home)); !left {
		clear(p.entries)
	}
	return nil
}
