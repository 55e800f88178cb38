// Package plant makes Apps for tests, each with a random secret value that comes
// in by one way, is changed by a template or a generator, and lands where it is
// shown, or where it breaks the render or the apply.
package plant

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/rendertest"
)

// Break is what the second version of an App fails at.
type Break int

// The ways of failing.
const (
	BreaksRender Break = iota
	BreaksApply
)

// App has a version that works, and one that does not.
type App struct {
	// Name is also its folder, and starts the names of its objects. Story is for a test's log.
	Name, Story string
	// Spec holds the fields of its spec besides the path, in YAML.
	Spec string
	// Sound are its files, and Broken those that the second version changes.
	Sound, Broken map[string]string
	Breaks        Break
	// Input is the data of the Secret NAME-input, which must exist if it is not nil.
	Input map[string]string
	// Value is the secret. It is empty for one that is drawn, which is then in
	// the key "value" of the Secret NAME.
	Value string

	transform func(string) string
}

// Bed makes Apps from a seed.
type Bed struct {
	dice *rand.Rand
	key  rendertest.Key
	made int
}

// New returns a Bed whose Apps are encrypted for key.
func New(seed uint64, key rendertest.Key) *Bed {
	return &Bed{dice: rand.New(rand.NewPCG(seed, 0)), key: key}
}

// Ways is how many Apps it takes to use every way in.
func Ways() int { return len(chartWays) + len(otherWays) }

// App makes the next App. The ways in take turns, and all else is left to chance.
func (b *Bed) App() *App {
	way := b.made % Ways()
	b.made++
	app := &App{Name: fmt.Sprint("app", b.made), Sound: map[string]string{}, Broken: map[string]string{}, Value: b.value(), transform: func(v string) string { return v }}
	if way < len(chartWays) {
		b.chart(app, chartWays[way])
	} else {
		otherWays[way-len(chartWays)](b, app)
	}
	for _, files := range []*map[string]string{&app.Sound, &app.Broken} {
		placed := map[string]string{}
		for name, text := range *files {
			placed[app.Name+"/"+name] = text
		}
		*files = placed
	}
	return app
}

func pick[T any](b *Bed, from ...T) T { return from[b.dice.IntN(len(from))] }

func (b *Bed) word(length int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	word := make([]byte, length)
	for i := range word {
		word[i] = alphabet[b.dice.IntN(len(alphabet))]
	}
	return string(word)
}

// value has a sign in its middle that YAML, JSON or a URL would escape.
func (b *Bed) value() string {
	return b.word(8+b.dice.IntN(6)) + pick(b, "", "-", "'", `"`, ": ", " ", "&", "/", `\`, "é", "!#") + b.word(8+b.dice.IntN(6))
}

var alphanumeric = regexp.MustCompile(`[A-Za-z0-9]+`)

// piece is a length at which no text has a part of a random value by chance.
const piece = 7

// Absent fails the test if a text has a piece of the App's value, as it is, in
// base64 or as the App has changed it, in either case.
func (a *App) Absent(t testing.TB, where, text string) {
	t.Helper()
	if a.Value == "" {
		t.Fatalf("%s: the drawn value is not known", a.Name)
	}
	lower := strings.ToLower(text)
	forms := a.Value + " " + encode(a.Value) + " " + a.transform(a.Value)
	for _, word := range alphanumeric.FindAllString(strings.ToLower(forms), -1) {
		for end := piece; end <= len(word); end++ {
			if at := strings.Index(lower, word[end-piece:end]); at >= 0 {
				t.Errorf("%s (%s): %s has %q of %q:\n%s", a.Name, a.Story, where, word[end-piece:end], a.Value, lower[max(0, at-300):min(len(lower), at+100)])
				return
			}
		}
	}
}
