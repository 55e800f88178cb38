package wording

import (
	"strings"

	"github.com/trimtab-dev/trimtab/inventory"
)

// Holds counts what is held, by what it would do.
type Holds struct{ Deletions, Changes int }

// HoldsOf counts held steps.
func HoldsOf(held []inventory.Held) (h Holds) {
	for _, one := range held {
		if one.Deletes() {
			h.Deletions++
		} else {
			h.Changes++
		}
	}
	return h
}

// either joins the words for deletions and for changes, as far as there are any.
func (h Holds) either(deletions, changes string) string {
	var parts []string
	if h.Deletions > 0 {
		parts = append(parts, deletions)
	}
	if h.Changes > 0 {
		parts = append(parts, changes)
	}
	return strings.Join(parts, " and ")
}

// String gives, for one, "1 deletion and 2 changes".
func (h Holds) String() string {
	return h.either(Count(h.Deletions, "deletion"), Count(h.Changes, "change"))
}

// Kinds gives "deletions", "changes" or both.
func (h Holds) Kinds() string { return h.either("deletions", "changes") }

// Action is what an approval does, as an order.
func (h Holds) Action() string {
	action := h.either("delete "+Count(h.Deletions, "object"), "change "+Count(h.Changes, "object"))
	if action == "" {
		return ""
	}
	return strings.ToUpper(action[:1]) + action[1:]
}

// Alternative says what to do instead of approving.
func (h Holds) Alternative() string {
	if h.Changes == 0 {
		return "To keep them, restore them in the source."
	}
	return "To keep things as they are, make the source agree with the cluster."
}
