package mask_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/secret/mask"
)

func TestOnlySharedWordsAreLeft(t *testing.T) {
	for _, c := range [][3]string{
		{`Invalid value: "it's a b": too long`, `Invalid value: "qx'z c d": too long`, `Invalid value: "***": too long`},
		{"db://app:HUNTER2@db/shop", "db://app:XYZZYX5@db/shop", "db://app:***@db/shop"},
		{"1 of 2", "2 of 1", "*** of ***"},
		{"auth aGVsbG8/a/d29ybGQ==\nend", "auth a eHl6enk=\nend", "auth ***\nend"},
		{"all of it", "", "***"},
	} {
		if got := mask.Text(c[0], c[1]); got != c[2] {
			t.Errorf("%q against %q is %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

// holding is an object with a spec, and with that of its stand-in unless that is empty.
func holding(spec, standIn string) mask.Object {
	whole := func(spec string) []byte {
		return []byte(`{"kind": "Widget", "metadata": {"name": "w"}, "spec": ` + spec + "}")
	}
	if standIn == "" {
		return mask.Object{Manifest: whole(spec)}
	}
	return mask.Object{Manifest: whole(spec), StandIn: whole(standIn), Sensitive: true}
}

func specOf(content map[string]any) string {
	encoded, _ := json.Marshal(content["spec"])
	return strings.ReplaceAll(string(encoded), `"`, "")
}

func TestADiffShowsWhereVersionsDifferAndNoSecret(t *testing.T) {
	untraced := func(spec string) mask.Object {
		return mask.Object{Manifest: holding(spec, "").Manifest, Sensitive: true}
	}
	for name, c := range map[string]struct {
		was, is       mask.Object
		before, after string
	}{
		"a rotation": {holding(`{"k": "old1"}`, `{"k": "xyz7"}`), holding(`{"k": "new1"}`, `{"k": "zyx7"}`), "{k:*** (before)}", "{k:***}"},
		"a public change beside a secret": {
			holding(`{"k": "word", "tag": "one"}`, `{"k": "xyzz", "tag": "one"}`), holding(`{"k": "word", "tag": "two"}`, `{"k": "xyzz", "tag": "two"}`),
			"{k:***,tag:one}", "{k:***,tag:two}",
		},
		"a rotation in a file": {
			holding(`{"k": "a = b\nword = old1"}`, `{"k": "a = b\nword = xyz7"}`), holding(`{"k": "a = b\nword = new1"}`, `{"k": "a = b\nword = zyx7"}`),
			`{k:a = b\nword = *** (before)}`, `{k:a = b\nword = ***}`,
		},
		"a secret that leaves": {holding(`{"word": 1234}`, `{"xyzz": 5678}`), holding(`{}`, ""), "{*** (key 1):*** (before)}", "{}"},
		"no trace before":      {untraced(`{"k": "old", "gone": "x", "same": "y"}`), holding(`{"k": "new", "same": "y"}`, ""), "{*** (key 1):*** (before),k:*** (before),same:y}", "{k:new,same:y}"},
		"no trace after":       {holding(`{"k": "old"}`, ""), untraced(`{"k": "new"}`), "*** (before)", "*** (after)"},
	} {
		before, after := mask.Manifests(c.was, c.is)
		if specOf(before) != c.before || specOf(after) != c.after {
			t.Errorf("%s: %s becomes %s, want %s and %s", name, specOf(before), specOf(after), c.before, c.after)
		}
	}
}

func TestWhatAServerMakesOfASecretValueIsMasked(t *testing.T) {
	live := map[string]any{"spec": map[string]any{"cpu": "2", "copy": `{"cpu":"2000m"}`, "added": "default", "list": []any{"first", "word"}}}
	from := holding(`{"cpu": "2000m", "list": ["word"]}`, `{"cpu": "7531q", "list": ["xyzz"]}`)
	mask.Versions(mask.Version{}, mask.Version{Content: live, From: from}, strings.Clone)
	if got, want := specOf(live), "{added:default,copy:***,cpu:***,list:[***,***]}"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
