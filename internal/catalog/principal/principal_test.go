package principal

import (
	"context"
	"errors"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestEachEdgeStoresItsOwnName(t *testing.T) {
	lookup := func(context.Context) (string, error) { return "ada", nil }
	for _, c := range []struct {
		who         Principal
		name, owner string
	}{
		{CommandLine(), "ada", "ada"},
		{API(Write), "the API", "api"},
		{Dashboard(Write), "the dashboard", "the dashboard"},
	} {
		name, err := c.who.Name(t.Context(), lookup)
		testenv.Check(t, err)
		owner, err := c.who.Owner(t.Context(), lookup)
		testenv.Check(t, err)
		if name != c.name || owner != c.owner {
			t.Errorf("the name is %q and the owner %q, want %q and %q", name, owner, c.name, c.owner)
		}
	}
}

func TestOnlyTheRightToWriteAllowsAChange(t *testing.T) {
	for who, want := range map[Principal]error{
		{}:              ErrReadOnly,
		API(Read):       ErrReadOnly,
		Dashboard(Read): ErrReadOnly,
		API(Write):      nil,
		CommandLine():   nil,
	} {
		if err := who.CheckWrite(); !errors.Is(err, want) {
			t.Errorf("%+v gets %v, want %v", who, err, want)
		}
	}
}
