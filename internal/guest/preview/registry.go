package preview

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/guest/pool"
	"github.com/trimtab-dev/trimtab/internal/naming"
	"github.com/trimtab-dev/trimtab/inventory"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

// preview is one that there is: a guest in a namespace of its own, or an instance of a pool.
type preview struct {
	// record is never nil, and must not be changed.
	record *inventory.Record
	// current is true if the record tells of the last deploy, and leaving after a remove.
	current, leaving bool
	owner            string
	// loan has no Borrower unless it is an instance of a pool.
	loan pool.Loan
	// stray is true if it has lost its record.
	stray  bool
	remove func()
}

// runs is false for a loan whose instance has yet to be started.
func (p preview) runs() bool { return p.stray || len(p.record.Outputs) > 0 }

// registry finds the previews that there are, and names them.
type registry struct {
	host *trimsync.Host
	// lender is the one that has been given the previews on its instances. It may be nil.
	lender *pool.Lender
	base   *baseBranch
	// name is Options.Name, and source the name of the source.
	name, source string
}

func (r *registry) all() []preview { return append(r.hosted(), r.borrowed()...) }

// hosted returns the previews that are not on a pool's instance, with those that have lost their records.
func (r *registry) hosted() (all []preview) {
	guests := r.host.Guests()
	strays := r.host.Strays()
	for _, guest := range guests {
		name := guest.Record.App
		if strays[name] {
			all = append(all, r.stray(guest))
			delete(strays, name)
			continue
		}
		all = append(all, preview{
			record: guest.Record, current: guest.Current, leaving: guest.Leaving,
			owner:  guest.Record.Terms.Owner,
			remove: func() { r.host.Remove(name) },
		})
	}
	for _, name := range slices.Sorted(maps.Keys(strays)) {
		all = append(all, r.stray(trimsync.Standing{Record: &inventory.Record{App: name}}))
	}
	return all
}

func (r *registry) stray(guest trimsync.Standing) preview {
	name := guest.Record.App
	return preview{
		record: guest.Record, current: guest.Current, leaving: guest.Leaving,
		owner: ownerInName(name), stray: true,
		remove: func() {
			if err := r.host.RemoveStray(name, ""); err != nil {
				slog.Warn("a preview cannot be removed yet", "source", r.source, "preview", name, "error", err)
			}
		},
	}
}

// borrowed returns the previews that have an instance of a pool, or have asked for one.
func (r *registry) borrowed() (all []preview) {
	lender := r.lender
	if lender == nil {
		return nil
	}
	for _, loan := range lender.Loans() {
		owner, _, _ := strings.Cut(loan.Borrower, "/")
		all = append(all, preview{
			record:  cmp.Or(loan.Standing.Record, &inventory.Record{App: loan.Instance}),
			current: loan.Standing.Current, leaving: loan.Returned,
			owner: owner, loan: loan, stray: loan.Stray,
			remove: func() { lender.Return(loan.Borrower) },
		})
	}
	return all
}

func (r *registry) of(p *pull) []preview {
	return slices.DeleteFunc(r.all(), func(preview preview) bool { return preview.owner != p.owner() })
}

// find returns an empty record if there is none.
func (r *registry) find(p *pull, app string) (preview, bool) {
	for _, preview := range r.of(p) {
		if r.serves(preview, p, app) {
			return preview, true
		}
	}
	return preview{record: &inventory.Record{}}, false
}

// serves reports whether a preview is that of an App, and of the sort that the base asks for.
func (r *registry) serves(preview preview, p *pull, app string) bool {
	if name := r.base.poolOf(app); name != "" {
		// One that runs stays on its instance, as when the pool is renamed.
		return preview.loan.Borrower == p.borrower(app) && (preview.loan.Pool == name || preview.runs())
	}
	return preview.loan.Borrower == "" && slices.Contains(r.namesOf(p, app), preview.record.App)
}

// namesOf are those that an App's preview may have, in the order in which they are tried.
func (r *registry) namesOf(p *pull, app string) []string {
	names := []string{naming.Label(app, "-"+p.owner(), "")}
	for i := range 3 {
		names = append(names, naming.Label(app, "-"+p.owner(), fmt.Sprint(r.name, i)))
	}
	return names
}

// freeName returns the first of namesOf that no other guest or namespace has.
func (r *registry) freeName(ctx context.Context, p *pull, app string) (string, error) {
	names := r.namesOf(p, app)
	for _, name := range names {
		vacant, err := r.host.Vacant(ctx, name)
		if err != nil {
			return "", err
		}
		if vacant && !slices.ContainsFunc(r.host.Guests(), func(guest trimsync.Standing) bool { return guest.Record.App == name }) {
			return name, nil
		}
	}
	return "", takenError(names)
}

type takenError []string

func (e takenError) Error() string {
	return "each name that its namespace may have is taken: " + strings.Join(e, ", ") + "; delete one of those namespaces"
}

// endOfName is that of each of namesOf.
var endOfName = regexp.MustCompile(`(` + ownerPrefix + `\d+)(-[0-9a-f]{6})?$`)

// ownerInName returns "" for a name that no preview has.
func ownerInName(name string) string {
	if parts := endOfName.FindStringSubmatch(name); parts != nil {
		return parts[1]
	}
	return ""
}
