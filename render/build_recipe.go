package render

import (
	"context"
	"fmt"

	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// recipeSteps returns those of an App that another tool's object declares. They take the place of trimtab's own.
func (b *build) recipeSteps(cluster *clusterReader, decrypter *decrypter) []step {
	plan := b.app.Spec.Recipe
	opener := b.newOpener(cluster)
	steps := []step{b.checkAccount}
	if plan.Set != nil {
		steps = append(steps, setExpander{set: plan.Set, pool: b.pool, opener: opener, drafts: b.drafts}.expand)
	}
	for _, part := range plan.Parts {
		steps = append(steps, func(ctx context.Context) error { return b.renderPart(ctx, part, opener, decrypter) })
	}
	for _, edits := range plan.PostRenderers {
		steps = append(steps, func(ctx context.Context) error { return b.newPatcher(decrypter, nil).postRender(ctx, edits) })
	}
	postBuilder := &postBuilder{spec: b.app.Spec, pool: b.pool, resolver: b.resolver, cluster: cluster, drafts: b.drafts, notes: b.notes}
	return append(steps,
		decrypter.decryptData,
		postBuilder.substitute,
		finisher{recipe: plan, veiled: b.app.Foreign.Veil != nil, drafts: b.drafts}.finish,
		ignoreResolver{wishes: plan.Ignore, pool: b.pool, drafts: b.drafts, notes: b.notes}.resolve,
	)
}

func (b *build) renderPart(ctx context.Context, part recipe.Part, opener opener, decrypter *decrypter) (err error) {
	var root string
	found := appPath{name: ".", isDir: true}
	if part.Chart == nil {
		root, found, err = opener.find(ctx, part.From, part.Path)
	}
	if err != nil {
		return err
	}
	b.dir = found.dir()
	walker := b.newWalker(found, decrypter, b.newChartRenderer(decrypter, opener.cluster, nil), nil)
	return partRenderer{recipe: b.app.Spec.Recipe, part: part, root: root, opener: opener, walker: walker}.render(ctx)
}

// checkAccount refuses an App whose service account would give it more than its source has.
func (b *build) checkAccount(ctx context.Context) error {
	account := b.app.Spec.Recipe.Account
	if account == "" {
		return nil
	}
	_, err := consult(ctx, b.resolver, func(ctx context.Context, r Resolver) ([]byte, error) {
		if r.MayActAs == nil {
			return nil, nil
		}
		return nil, r.MayActAs(ctx, account)
	}, itself)
	if err != nil {
		return fmt.Errorf("its service account %s: %w", account, err)
	}
	return nil
}
