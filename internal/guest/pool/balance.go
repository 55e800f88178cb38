package pool

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

func (p *poolState) retireExpired() {
	for i := range p.Instances {
		p.Instances[i].Retired = p.Instances[i].Retired || p.Instances[i].expired()
	}
}

// balance retires what is outdated or too much, and adds what is
// missing. template is empty while it is not known, and then nothing idle changes.
func (p *poolState) balance(template string, records map[string]*inventory.Record) {
	for i := range p.Instances {
		in := &p.Instances[i]
		if started := records[in.Name] != nil; !started && template != "" {
			in.Template = template
		}
		in.Retired = in.Retired || in.idle() && template != "" && in.Template != template
	}
	for _, worst := range []fitness{failed, starting, ready} {
		for i := range slices.Backward(p.Instances) {
			if in := &p.Instances[i]; in.idle() && fitnessOf(records[in.Name]) == worst && (p.count(instance.idle) > p.MinIdle || p.living() > p.Max) {
				in.Retired = true
			}
		}
	}
	for template != "" && p.count(instance.idle) < p.MinIdle && p.living() < p.Max {
		p.add().Template = template
	}
}

// reconcile makes the pool's state agree with what there is, and returns the instances' records.
// An instance that the pool's state lacks is taken in: a claimed one is kept, and an idle one then replaced.
func (p *poolState) reconcile(guests map[string]trimsync.Standing, unrecorded strays) map[string]*inventory.Record {
	records := map[string]*inventory.Record{}
	p.Instances = slices.DeleteFunc(p.Instances, func(in instance) bool {
		// Whoever may claim can write any name into the pool's state.
		prefix, _, _ := strings.Cut(p.Pool[:min(len(p.Pool), 40)], ".")
		guest, exists := guests[in.Name]
		_, twice := records[in.Name]
		records[in.Name] = guest.Record
		if exists {
			return twice || guest.Record.Stored() && guest.Record.Err == nil && guest.Record.Declaration.Set != p.Pool
		}
		gone := in.Retired && in.Asked == "" && !unrecorded[in.Name]
		return twice || gone || len(validation.IsDNS1123Label(in.Name)) > 0 || !strings.HasPrefix(in.Name, strings.TrimRight(prefix, "-"))
	})
	for _, name := range slices.Sorted(maps.Keys(guests)) {
		guest := guests[name]
		if in := p.named(name); in != nil && guest.Record.Terms.Confined {
			in.Handed = true
		}
		if guest.Record.Declaration.Set == p.Pool && records[name] == nil {
			terms := guest.Record.Terms
			records[name] = guest.Record
			had := tenure{User: terms.Owner, Expires: terms.Expires, Lent: terms.Confined, Retired: guest.Leaving}
			if terms.PreviewOf != "" {
				had.User = Borrower(terms.Owner, terms.PreviewOf)
			}
			p.Instances = append(p.Instances, instance{Name: name, Handed: terms.Owner != "", tenure: had})
		}
	}
	return records
}
