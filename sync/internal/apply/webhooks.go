package apply

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/inventory"
	"github.com/trimtab-dev/trimtab/sync/internal/desired"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// PruneWebhooks prunes, ahead of its turn, a webhook that has left the source and that stops the
// App by being down. One that is only renamed stays until its successor is there. Its own failure
// is dropped, since the one that the webhook has caused says more.
func (pr *Pruner) PruneWebhooks(ctx context.Context, steps plan.Steps) {
	inTheWay := map[string]bool{}
	for _, s := range steps {
		inTheWay[s.Webhook] = s.Webhook != ""
	}
	for _, s := range steps {
		if desired.IsAdmission(s.Key.GroupKind()) && !s.Done() {
			for _, name := range webhooksOf(s.Object.Manifest.Content()) {
				delete(inTheWay, name)
			}
		}
	}
	_ = pr.remove(ctx, steps, list.Filter(plan.Leaving(pr.App, steps), func(entry inventory.Entry) bool {
		if !desired.IsAdmission(entry.GroupKind()) {
			return false
		}
		served := pr.Reader.Serve(ctx, entry.Key)
		if served.Err != nil {
			return false
		}
		object, _ := pr.Client.Get(ctx, served.Ref(entry.Key)) // the next attempt looks again
		return object != nil && slices.ContainsFunc(webhooksOf(object.Content()), func(name string) bool { return inTheWay[name] })
	}))
}

func webhooksOf(configuration *unstructured.Unstructured) (names []string) {
	webhooks, _ := configuration.Object["webhooks"].([]any)
	for _, webhook := range webhooks {
		settings, _ := webhook.(map[string]any)
		name, _ := settings["name"].(string)
		names = append(names, name)
	}
	return names
}
