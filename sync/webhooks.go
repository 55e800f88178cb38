package sync

import (
	"context"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/inventory"
)

var webhookFailure = regexp.MustCompile(`failed calling webhook "([^"]+)"`)

// failedWebhook names the admission webhook that the server could not reach, or returns "".
func failedWebhook(err error) string {
	if match := webhookFailure.FindStringSubmatch(err.Error()); match != nil {
		return match[1]
	}
	return ""
}

func webhooksOf(configuration *unstructured.Unstructured) (names []string) {
	webhooks, _ := configuration.Object["webhooks"].([]any)
	for _, webhook := range webhooks {
		fields, _ := webhook.(map[string]any)
		name, _ := fields["name"].(string)
		names = append(names, name)
	}
	return names
}

// pruneWebhooks prunes, ahead of its turn, a webhook that has left the source and that
// stops the App by being down. One that is only renamed stays until its successor is there.
func (p *pass) pruneWebhooks(ctx context.Context, steps []*step) *fault {
	inTheWay := map[string]bool{}
	for _, s := range steps {
		inTheWay[s.webhook] = s.webhook != ""
	}
	for _, s := range filter(steps, func(s *step) bool { return isAdmission(s.GroupKind()) && !s.done() }) {
		for _, name := range webhooksOf(s.Content()) {
			delete(inTheWay, name)
		}
	}
	return p.remove(ctx, steps, filter(p.leaving(steps), func(entry inventory.Entry) bool {
		if !isAdmission(kindOf(entry.Key)) {
			return false
		}
		found := p.serveKey(ctx, entry.Key)
		if found.err != nil {
			return false
		}
		live, _ := p.client.Get(ctx, kube.Ref{Kind: found.kind, Name: entry.Name}) // the next attempt looks again
		return live != nil && slices.ContainsFunc(webhooksOf(live.Content()), func(name string) bool { return inTheWay[name] })
	}))
}
