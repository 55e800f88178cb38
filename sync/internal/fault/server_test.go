package fault

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

func TestOnlyTheAbsenceOfTheObjectItselfCountsAsItsVanishing(t *testing.T) {
	absent := func(resource, name string) error {
		return apierrors.NewNotFound(schema.GroupResource{Resource: resource}, name)
	}
	for err, want := range map[error]bool{
		absent("jobs", "web"):       true,
		absent("jobs", "other"):     false,
		absent("namespaces", "web"): false,
		errors.New("web not found"): false,
	} {
		if got := Vanished(err, "web"); got != want {
			t.Errorf("%v: got %t", err, got)
		}
	}
}
