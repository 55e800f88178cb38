package jq

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/trimtab-dev/trimtab/render/internal/worker"
)

func TestMain(m *testing.M) {
	worker.Serve()
	os.Exit(m.Run())
}

func newPool(t *testing.T) *worker.Pool {
	pool := worker.NewPool(time.Minute, 1<<30)
	t.Cleanup(pool.Close)
	return pool
}

const object = `{
	"metadata": {"annotations": {"a/b~c": "x", "other": "y"}},
	"webhooks": [{"clientConfig": {"caBundle": "x"}}, {}],
	"containers": [{"name": "a", "port": 80}, {"name": "b", "env": [{"name": "X"}, {"name": "Y"}]}, {"name": "c"}]
}`

func TestExpressionsSelectFields(t *testing.T) {
	cases := []struct{ expression, want string }{
		{`.spec.replicas`, "/spec/replicas"},
		{`.metadata.annotations["a/b~c"]`, "/metadata/annotations/a~1b~0c"},
		{`.metadata.annotations[]`, "/metadata/annotations/a~1b~0c /metadata/annotations/other"},
		{`.webhooks[].clientConfig.caBundle`, "/webhooks/0/clientConfig/caBundle /webhooks/1/clientConfig/caBundle"},
		{`.webhooks[]?.x`, "/webhooks/0/x /webhooks/1/x"},
		{`.containers[].env[].valueFrom.divisor`, "/containers/1/env/0/valueFrom/divisor /containers/1/env/1/valueFrom/divisor"},
		{`.containers[] | .env | .[] | select(.name == "Y")`, "/containers/1/env/1"},
		{`.containers[] | select(.env[].name == "X") | .image`, "/containers/1/image"},
		{`.containers[] | select(.env | any(.name == "X")) | .image`, "/containers/1/image"},
		{`.containers[] | select(.port == 80).port`, "/containers/0/port"},
		{`def all_env: .env[]; .containers[] | all_env`, "/containers/1/env/0 /containers/1/env/1"},
		{`.absent[].x, .a, .a # twice`, "/a"},
		{`.containers[-1].name, .containers[3].name, .containers[-4], .absent[0]`, "/containers/2/name"},
		{`.containers[1:]`, "/containers/1 /containers/2"},
		{`.containers[1:][].name`, "/containers/1/name /containers/2/name"},
		{`.containers[:-1][-1]`, "/containers/1"},
		{`.. | select(. == "Y")`, "/containers/1/env/1/name"},
		{`.`, ""},
		{`.a, .containers[].name.first`, ""},
		{`.containers[] | select(.name + 1)`, ""},
		{`.a, error(.)`, ""},
		{`.containers | length`, ""},
		{`.[env | keys[]], .[$ENV | keys[]]`, ""},
	}
	var queries []Query
	for _, c := range cases {
		queries = append(queries, Query{c.expression, []byte(object)})
	}
	got, err := Pointers(t.Context(), newPool(t), queries)
	if err != nil {
		t.Fatal(err)
	}
	for i, c := range cases {
		if strings.Join(got[i], " ") != c.want {
			t.Errorf("%s selects %q, want %q", c.expression, got[i], c.want)
		}
	}
}

func TestUnusableExpressionsAreRefused(t *testing.T) {
	pool := newPool(t)
	for expression, want := range map[string]string{
		``:                    "it is empty",
		`.a[`:                 "unexpected EOF",
		`.a) | (.b`:           "unexpected token",
		`nothing(.a)`:         "function not defined",
		`input`:               "not allowed",
		`import "a" as a; .b`: "modules are not available",
	} {
		_, running := Pointers(t.Context(), pool, []Query{{expression, []byte(object)}})
		for _, err := range []error{Check(expression), running} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, want %q", expression, err, want)
			}
		}
	}
}

func TestCheckDoesNotRunTheExpression(t *testing.T) {
	if err := Check(`until(false; .)`); err != nil {
		t.Fatal(err)
	}
}

func TestABrokenObjectIsNotQuoted(t *testing.T) {
	_, err := Pointers(t.Context(), newPool(t), []Query{{".a", []byte(`{"a": hunter2}`)}})
	if err == nil || err.Error() != `the object for the jq expression ".a" is not JSON` {
		t.Fatalf("got %v", err)
	}
}
