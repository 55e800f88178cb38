package sync

import (
	"testing"

	"github.com/trimtab-dev/trimtab/inventory"
)

func TestARenamedSourceIsToldFromOneThatSharesItsRepository(t *testing.T) {
	was := inventory.Settings{Location: "https://git.example/deploy", Path: ".", Ref: "main", Namespace: "shop"}
	record := &inventory.Record{Source: "old", App: "web", Settings: was}
	configured := Job{Configured: []string{"new"}}
	for name, c := range map[string]struct {
		job    Job
		change func(*inventory.Settings)
		want   likeness
	}{
		"only the name differs":         {configured, nil, identical},
		"it is given by flags":          {Job{}, nil, identical},
		"both are configured":           {Job{Configured: []string{"old", "new"}}, nil, distinct},
		"it syncs another App":          {Job{App: "db"}, nil, distinct},
		"another path":                  {configured, func(s *inventory.Settings) { s.Path = "prod" }, distinct},
		"another namespace":             {configured, func(s *inventory.Settings) { s.Namespace = "prod" }, distinct},
		"another repository":            {configured, func(s *inventory.Settings) { s.Location += "-2" }, distinct},
		"another ref":                   {configured, func(s *inventory.Settings) { s.Ref = "v2" }, similar},
		"another ref, by flags":         {Job{}, func(s *inventory.Settings) { s.Ref = "v2" }, distinct},
		"other variables":               {configured, func(s *inventory.Settings) { s.Rest = "other" }, similar},
		"the operator picks other Apps": {Job{Configured: []string{"new"}, Apps: []byte("db")}, func(s *inventory.Settings) { s.Rest = "other" }, distinct},
	} {
		settings := was
		if c.change != nil {
			c.change(&settings)
		}
		if got := c.job.likeness(settings, record); got != c.want {
			t.Errorf("%s: the likeness is %d, want %d", name, got, c.want)
		}
	}
}
