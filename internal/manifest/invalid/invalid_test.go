package invalid_test

import (
	"errors"
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/trimtab-dev/trimtab/internal/manifest/invalid"
)

func ExampleJoin() {
	spec := field.NewPath("spec")
	errs := field.ErrorList{
		invalid.Subject(spec.Child("image"), "is missing"),
		invalid.Sentence(spec.Child("files").Index(1), "two files are called %s", "a.toml"),
	}
	errs = append(errs, invalid.Cause(spec.Child("windows").Index(0), errors.New("duration must be above zero"))...)
	errs = append(errs, invalid.Cause(spec.Child("windows").Index(1), nil)...)
	fmt.Println(invalid.Join(errs))
	fmt.Println(invalid.Join(nil))
	// Output:
	// spec.image is missing; two files are called a.toml; spec.windows[0]: duration must be above zero
	// <nil>
}

func TestTheValueInALibrarysErrorIsNotShown(t *testing.T) {
	err := field.Invalid(field.NewPath("git", "url"), "ftp://user:hunter2@git.example", "must be a URL of https")
	if got := invalid.Text(err); got != "git.url: must be a URL of https" {
		t.Errorf("got %q", got)
	}
}
