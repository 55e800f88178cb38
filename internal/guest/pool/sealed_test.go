package pool

import (
	"bytes"
	"encoding/base64"
	"maps"
	"strings"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func sealWith(t *testing.T, key string) seal {
	s, err := sealOf([]byte(key))
	testenv.Check(t, err)
	return s
}

func entriesOf(users ...string) map[string]entry {
	all := map[string]entry{}
	for _, user := range users {
		all["of-"+user] = entry{use{Name: "of-" + user, Pool: "workspace", tenure: tenure{User: user + "-user", Expires: sooner}}, later}
	}
	return all
}

func TestTwoClustersShareAnArchiveAndReadOnlyTheirOwnClaims(t *testing.T) {
	here, there := sealWith(t, "here"), sealWith(t, "there")
	content := there.rewrite(here.rewrite(nil, entriesOf("first", "leaver")), entriesOf("other"))
	content = here.rewrite(content, entriesOf("first", "second"))
	ours, _ := here.read(content)
	theirs, _ := there.read(content)
	if !maps.Equal(ours, entriesOf("first", "second")) || !maps.Equal(theirs, entriesOf("other")) {
		t.Errorf("one reads %+v, and the other %+v", ours, theirs)
	}
	if again := here.rewrite(content, ours); !bytes.Equal(again, content) {
		t.Error("the same claims gave another file")
	}
	for word := range bytes.FieldsSeq(content) {
		decoded, _ := base64.RawStdEncoding.AppendDecode(nil, word) // a name is not encoded
		testenv.Lacks(t, string(word)+string(decoded), "-user")
	}
}

func TestAnEditedArchiveGivesNoOrders(t *testing.T) {
	s := sealWith(t, "here")
	moved := strings.Replace(string(s.rewrite(nil, entriesOf("moved"))), "of-moved", "of-another", 1)
	plain := "#of-plain " + base64.RawStdEncoding.EncodeToString([]byte(`{"name": "of-plain", "retired": true}`))
	content := string(s.rewrite(nil, entriesOf("one"))) + "<<<<<<< HEAD\n" + moved + plain
	got, illegible := s.read([]byte(strings.ReplaceAll(content, "\n", "\r\n")))
	if !maps.Equal(got, entriesOf("one")) || !illegible["of-another"] || !illegible["of-plain"] {
		t.Errorf("it reads %+v, and cannot read %v", got, illegible)
	}
}
