package binding

import (
	"testing"

	"github.com/trimtab-dev/trimtab/inventory"
)

func TestARenamedSourceIsToldFromOneThatSharesItsRepository(t *testing.T) {
	was := inventory.Settings{Location: "https://git.example/deploy", Path: ".", Ref: "main", Namespace: "shop"}
	record := &inventory.Record{Source: "old", App: "web", Settings: was}
	configured := Source{Configured: []string{"new"}}
	for name, c := range map[string]struct {
		source Source
		change func(*inventory.Settings)
		want   Likeness
	}{
		"only the name differs":         {configured, nil, Identical},
		"it is given by flags":          {Source{}, nil, Identical},
		"both are configured":           {Source{Configured: []string{"old", "new"}}, nil, Distinct},
		"it syncs another App":          {Source{App: "db"}, nil, Distinct},
		"another path":                  {configured, func(s *inventory.Settings) { s.Path = "prod" }, Distinct},
		"another namespace":             {configured, func(s *inventory.Settings) { s.Namespace = "prod" }, Distinct},
		"another repository":            {configured, func(s *inventory.Settings) { s.Location += "-2" }, Distinct},
		"another ref":                   {configured, func(s *inventory.Settings) { s.Ref = "v2" }, Similar},
		"another ref, by flags":         {Source{}, func(s *inventory.Settings) { s.Ref = "v2" }, Distinct},
		"other variables":               {configured, func(s *inventory.Settings) { s.Rest = "other" }, Similar},
		"the operator picks other Apps": {Source{Configured: []string{"new"}, DeclaresApps: true}, func(s *inventory.Settings) { s.Rest = "other" }, Distinct},
	} {
		c.source.Settings = was
		if c.change != nil {
			c.change(&c.source.Settings)
		}
		if got := c.source.Likeness(record); got != c.want {
			t.Errorf("%s: the likeness is %d, want %d", name, got, c.want)
		}
	}
}
