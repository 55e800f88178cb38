package render

import (
	"bytes"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/secret/mask"
	"github.com/trimtab-dev/trimtab/internal/secret/redact"
)

// masker hides, in the result of a build, what the second build with stand-ins does not have too.
type masker struct {
	app App
	// These are of the first build.
	drafts *drafts
	notes  *notes
	trace  *trace
}

// withStandInsOf marks in an output what follows from secrets. other is that of
// the second build, or nil if that has failed.
func (m *masker) withStandInsOf(output, other *Output) (*Output, error) {
	if other == nil {
		other = &Output{}
	}
	partners := pair(output.Objects, other.Objects)
	names := realNames(output.Objects, partners)
	secrets := m.allSecrets()
	checker := &nameChecker{
		secrets: &m.notes.secrets,
		given:   m.trace.given,
		public:  append([]string{m.app.Name, m.app.Spec.Namespace}, m.notes.charts...),
	}
	opaque := 0
	for i := range output.Objects {
		o := &output.Objects[i]
		exposed := m.drafts.all[i].origin.exposed
		if err := checker.check(*o, partners[i], other.Objects); err != nil {
			return nil, err
		}
		switch partner := partners[i]; {
		case partner != nil:
			m.compare(o, []byte(names.Replace(string(partner.JSON))), exposed)
		case exposed || o.Kind == "Secret":
			o.Sensitive = true
			o.StandIn = []byte(mask.Unknown)
			opaque++
		}
		if o.Sensitive {
			for _, piece := range o.traced().Pieces() {
				secrets.Add(piece)
			}
		}
	}
	public := names.Replace(strings.Join(other.Notices, "\n"))
	for i, notice := range output.Notices {
		if !strings.Contains(public, notice) {
			output.Notices[i] = secrets.Scrub(notice)
		}
	}
	if opaque > 0 {
		output.Notices = append(output.Notices, "some of its objects are masked whole where they are shown, as they do not render alike with stand-ins for its secret values")
	}
	output.Secrets = secrets.All()
	return output, nil
}

func (m *masker) allSecrets() *redact.Values {
	var secrets redact.Values
	for _, value := range slices.Concat(m.notes.secrets.All(), m.trace.values) {
		secrets.Add(value)
	}
	return &secrets
}

// compare gives an object its stand-in, if anything in it follows from a secret.
func (m *masker) compare(o *Object, standIn []byte, exposed bool) {
	if o.Sensitive && o.Kind != "Secret" {
		// A copy of a secret value that the source has in clear is in both.
		content := Object{JSON: standIn}.Content().Object
		m.notes.secrets.CleanObject(content)
		standIn, _ = json.Marshal(content) // it was decoded from JSON
	}
	holdsSecrets := o.Sensitive && o.Kind == "Secret" && exposed
	o.Sensitive = false
	o.StandIn = standIn
	o.Sensitive = holdsSecrets || !bytes.Equal(o.JSON, standIn) && len(o.traced().Pieces()) > 0
	if !o.Sensitive {
		o.StandIn = nil
	}
}

// pair finds each object among others: by its name, or where that follows from
// the content, by its turn. A wrong partner shows nothing secret, as it has none.
func pair(objects, others []Object) []*Object {
	type place struct{ kind, namespace, name string }
	partners := make([]*Object, len(objects))
	taken := make([]bool, len(others))
	for _, placeOf := range []func(Object) place{
		func(o Object) place { return place{versionedKind(o), o.Namespace, o.Name} },
		func(o Object) place { return place{kind: versionedKind(o), name: o.Position} },
		func(o Object) place { return place{kind: versionedKind(o)} },
	} {
		free := map[place][]int{}
		for j, other := range others {
			if !taken[j] {
				free[placeOf(other)] = append(free[placeOf(other)], j)
			}
		}
		for i, o := range objects {
			candidates := free[placeOf(o)]
			if partners[i] == nil && len(candidates) > 0 {
				partners[i] = &others[candidates[0]]
				taken[candidates[0]] = true
				free[placeOf(o)] = candidates[1:]
			}
		}
	}
	return partners
}

// realNames gives the stand-ins the names of the real objects, which are shown
// anyway, so that a reference to a generated name is not taken for a secret.
func realNames(objects []Object, partners []*Object) *strings.Replacer {
	const unmistakable = 8
	var pairs []string
	for i, o := range objects {
		switch partner := partners[i]; {
		case partner == nil || partner.Name == o.Name || !plainName.MatchString(o.Name):
		case len(partner.Name) >= unmistakable:
			pairs = append(pairs, partner.Name, o.Name)
		default:
			pairs = append(pairs, `"`+partner.Name+`"`, `"`+o.Name+`"`)
		}
	}
	return strings.NewReplacer(pairs...)
}

// position matches a file in a message, with its line and column.
var position = regexp.MustCompile(`[\w./-]+\.(ya?ml|json|tpl|txt|tgz|env)\b(:\d+)*`)

// maskError keeps of an error the files that it names, and the words that the second build has too.
func (m *masker) maskError(err error, other *Output, otherErr error) error {
	public := ""
	if otherErr != nil {
		public = otherErr.Error()
	}
	text := m.allSecrets().Clean(err.Error())
	if text == public || err.Error() == public {
		return displayError{text, err}
	}
	known := append(position.FindAllString(text, -1), m.app.Spec.Path, "execution error at")
	if other != nil {
		for _, o := range other.Objects {
			known = append(known, o.Kind+" "+o.Name)
		}
	}
	return &mask.Error{Masked: mask.Message(text, public, known...), Unmasked: err.Error(), Cause: err}
}

func versionedKind(o Object) string { return o.GroupVersion().String() + " " + o.Kind }
