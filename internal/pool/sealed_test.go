package pool

import (
	"bytes"
	"encoding/base64"
	"maps"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/testenv"
)

func sealWith(t *testing.T, key string) seal {
	s, err := sealOf([]byte(key))
	testenv.Check(t, err)
	return s
}

func usesBy(users ...string) uses {
	all := uses{}
	for _, user := range users {
		all["of-"+user] = use{Name: "of-" + user, Pool: "workspace", tenure: tenure{User: user, Expires: later, Renewed: sooner}}
	}
	return all
}

func TestTwoClustersShareAnArchiveAndReadOnlyTheirOwnClaims(t *testing.T) {
	here, there := sealWith(t, "here"), sealWith(t, "there")
	content := there.rewrite(here.rewrite(nil, usesBy("first-user", "leaver")), usesBy("other-user"))
	content = here.rewrite(content, usesBy("first-user", "second-user"))
	if ours, theirs := here.read(content), there.read(content); !maps.Equal(ours, usesBy("first-user", "second-user")) || !maps.Equal(theirs, usesBy("other-user")) {
		t.Errorf("one reads %+v, and the other %+v", ours, theirs)
	}
	if again := here.rewrite(content, usesBy("first-user", "second-user")); !bytes.Equal(again, content) {
		t.Error("the same claims gave another file")
	}
	for line := range bytes.FieldsSeq(content) {
		decoded, err := base64.RawStdEncoding.AppendDecode(nil, line)
		testenv.Check(t, err)
		testenv.Lacks(t, string(decoded), "-user", "workspace")
	}
}

func TestAnEditedArchiveGivesNoOrders(t *testing.T) {
	s := sealWith(t, "here")
	changed := s.rewrite(nil, usesBy("changed"))
	changed[30], changed[31] = changed[31], changed[30]^1
	plain := base64.RawStdEncoding.EncodeToString([]byte(`{"name": "of-one", "retired": true}`))
	content := append(s.rewrite(changed, usesBy("one")), "<<<<<<< HEAD\n"+plain+"\n"...)
	if got := s.read(bytes.ReplaceAll(content, []byte("\n"), []byte("\r\n"))); !maps.Equal(got, usesBy("one")) {
		t.Errorf("it reads %+v", got)
	}
}
