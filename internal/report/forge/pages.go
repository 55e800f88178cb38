package forge

import "fmt"

const (
	// pageSize is the most that GitHub and GitLab give.
	pageSize = 100
	maxPages = 200
)

// collect reads a list from its first page to its last. fetch takes the number
// of a page, from 1, and says whether more may follow. read converts one item,
// and says whether it has what the API promises.
func collect[Wire, Item any](fetch func(page int) (items []*Wire, more bool, err error), read func(*Wire) (Item, bool)) ([]Item, error) {
	var all []Item
	for page := 1; page <= maxPages; page++ {
		items, more, err := fetch(page)
		err = safe(err)
		switch {
		case err != nil && page > 1:
			return nil, inconclusive(err)
		case err != nil:
			return nil, err
		case items == nil: // the reply was null, where an empty list is []
			return nil, errShape
		}
		for _, wire := range items {
			item, err := one(wire, nil, read)
			if err != nil {
				return nil, err
			}
			all = append(all, item)
		}
		if !more {
			return all, nil
		}
	}
	return nil, fmt.Errorf("the forge's list has more than %d pages", maxPages)
}

// one converts what a client returned, as collect does.
func one[Wire, Item any](wire *Wire, err error, read func(*Wire) (Item, bool)) (Item, error) {
	var none Item
	if err != nil {
		return none, safe(err)
	}
	if wire != nil {
		if item, ok := read(wire); ok {
			return item, nil
		}
	}
	return none, errShape
}
