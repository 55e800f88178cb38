package apply

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"

	"github.com/trimtab-dev/trimtab/internal/concurrent/parallel"
	"github.com/trimtab-dev/trimtab/internal/kube"
	"github.com/trimtab-dev/trimtab/internal/kube/fields"
	"github.com/trimtab-dev/trimtab/internal/kube/kinds"
	"github.com/trimtab-dev/trimtab/sync/internal/fault"
	"github.com/trimtab-dev/trimtab/sync/internal/list"
	"github.com/trimtab-dev/trimtab/sync/internal/live"
	"github.com/trimtab-dev/trimtab/sync/internal/plan"
)

// move returns some managedFields for an object with trimtab's entry, and those of some
// API versions, in the step's version and by its names. It fails rather than guess.
func (c *Checker) move(ctx context.Context, s *plan.Step, object *kube.Object, entries []metav1.ManagedFieldsEntry, from []string) ([]metav1.ManagedFieldsEntry, error) {
	content := object.Content().Object
	if !fields.Renamed(fields.OnlyOurs(entries), content) {
		return fields.MoveOurs(entries, from, s.APIVersion()), nil
	}
	paths, err := c.Client.Paths(ctx, object)
	if err != nil {
		return nil, err
	}
	ctx = onWarning(ctx, func(string) {}) // they are not about the manifest
	move := fields.NewMove(content, s.Body(c.App.Owner()), paths, entries)
	isWhole := len(object.ManagedFields) > 0
	if isWhole {
		if err := move.Ask(c.trialOf(ctx, s)); err != nil {
			return nil, err
		}
	}
	strays := move.Strays(updateOf(s, c.App.Owner(), object).Whole())
	if strays == nil {
		return move.Entries(from), nil
	}
	created, refusal := c.asCreated(ctx, s)
	if refusal != nil && fault.Classify(refusal) != fault.Rejected {
		return nil, refusal
	}
	if doubtful := move.Claim(strays, created, isWhole); doubtful != nil {
		return nil, errUnknownOwner(doubtful, refusal)
	}
	return move.Entries(from), nil
}

func (c *Checker) trialOf(ctx context.Context, s *plan.Step) fields.Trial {
	return func(replacement map[string]any) ([]metav1.ManagedFieldsEntry, error) {
		switch result, err := c.Client.DryRun().Replace(ctx, live.RefOf(s), replacement); {
		case err == nil:
			return result.ManagedFields, nil
		case fault.Classify(err) == fault.Rejected, fault.Unconvertible(err):
			return nil, nil
		default:
			return nil, err
		}
	}
}

// asCreated returns what the server makes of a step's manifest as a new object, which needs another name.
func (c *Checker) asCreated(ctx context.Context, s *plan.Step) (*unstructured.Unstructured, error) {
	body := unstructured.Unstructured{Object: s.Body(c.App.Owner())}
	fields.DropNulls(body.Object)
	body.SetName("")
	body.SetGenerateName("trimtab-")
	created, err := c.Client.DryRun().Create(ctx, live.RefOf(s), body.Object)
	if err != nil {
		return nil, err
	}
	return created.Content(), nil
}

// errUnknownOwner takes the refusal, if any, of the manifest as a new object.
func errUnknownOwner(pointers []string, refusal error) error {
	doubt := apierrors.NewBadRequest("its fields have other names in this API version, and the server can no longer tell whether these came from its earlier manifest: " +
		strings.Join(pointers, ", ") + "; remove those that should go with kubectl, and put the others in the manifest or in an ignore rule")
	if refusal != nil {
		return fmt.Errorf("%w; as a new object, the manifest is refused: %w", doubt, refusal)
	}
	return doubt
}

// moveAhead moves the managedFields of the objects whose version a CRD among some steps is
// about to withdraw, while the server can still tell whose each field is. all are the App's steps.
func (w *Writer) moveAhead(ctx context.Context, due, all plan.Steps) {
	isUpdate := func(s *plan.Step) bool { return s.Verb == plan.Update && s.Fault == nil && !s.Held() && s.Exists() }
	for _, crd := range due {
		if crd.Key.GroupKind() != kinds.CRD.GroupKind || !isUpdate(crd) {
			continue
		}
		served := fields.ServedVersions(crd.Object.Manifest.Content().Object)
		isWithdrawn := func(version string) bool { return !slices.Contains(served, version) }
		moving := all.Where(func(s *plan.Step) bool {
			isOfCRD := s.Bundle.Kinds[s.Key.GroupKind()].CRD == crd.Key
			return isOfCRD && isUpdate(s) && s.Live.Owner == w.App.Owner() && slices.ContainsFunc(s.Live.APIVersions, isWithdrawn)
		})
		parallel.Each(w.App.Source.Concurrency, moving, func(s *plan.Step) {
			// The CRD does not wait, as it may be what mends the conversion. The object's own apply reports what is left.
			_ = w.Fence.inTurn(ctx, w.Reader.WatchOf(s), s.Key, func() error {
				return retry.RetryOnConflict(retry.DefaultRetry, func() error { return w.moveFrom(ctx, s, list.Filter(s.Live.APIVersions, isWithdrawn)) })
			})
		})
	}
}

func (w *Writer) moveFrom(ctx context.Context, s *plan.Step, versions []string) error {
	object, err := w.Checker.read(ctx, s)
	if err != nil {
		return err
	}
	if ours := fields.APIVersions(fields.OnlyOurs(object.ManagedFields)); ours == nil || !slices.Contains(versions, ours[0]) {
		return nil
	}
	entries, err := w.Checker.move(ctx, s, object, object.ManagedFields, versions)
	if err != nil {
		return err
	}
	_, err = w.Client.Write().PatchMetadata(ctx, live.RefOf(s), kube.MetadataPatch{ResourceVersion: object.ResourceVersion, ManagedFields: entries})
	return err
}
