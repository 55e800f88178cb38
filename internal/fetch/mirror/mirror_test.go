package mirror

import "testing"

var rules = Rules{
	{"https://git.example/org/base.git/", "git@inside:mirrors/base.git"},
	{"https://git.example/org", "https://inside/org/"},
	{"https://git.example/org/deep/er", "/srv/er"},
	{"git@git.example:org", "git@inside:"},
	{"quay.io", "oci://inside:5000/quay"},
	{"localhost:5000/a", "oci://inside/a"},
	{"oci://quay.io/jetstack/charts/cert-manager", "oci://inside/x/certs"},
	{"oci://ghcr.io/charts/app", "https://inside"},
	{"https://charts.example", "oci://inside/charts"},
	{"https://charts.example/stable/db", "https://inside/all/db"},
}

func TestTheLongestFromWinsAtAPathBoundary(t *testing.T) {
	for url, want := range map[string]string{
		"https://git.example/org/base":                 "git@inside:mirrors/base.git",
		"https://u:pw@Git.Example:443/Org/Base.git/":   "git@inside:mirrors/base.git",
		"https://git.example/org/base-two.git":         "https://inside/org/base-two.git",
		"https://git.example/org/a%2Fb/raw?ref=x/y":    "https://inside/org/a%2Fb/raw?ref=x/y",
		"https://git.example/org/deep/er":              "/srv/er",
		"git@git.example:org/app.git":                  "git@inside:app.git",
		"ssh://git@git.example/org/app":                "git@inside:app",
		"oci://quay.io/app":                            "oci://inside:5000/quay/app",
		"oci://quay.io/jetstack/charts/cert-manager:1": "oci://inside/x/certs:1",
		"oci://localhost:5000/a@sha256:00":             "oci://inside/a@sha256:00",
		"https://git.example/organ/app":                "",
		"https://git.example/org/../other":             "",
		"http://git.example/org/app":                   "",
		"https://git.example:8443/org/app":             "",
		"https://quay.io/app":                          "",
		"oci://quay.io.example/app":                    "",
		"quay.io/app":                                  "",
	} {
		got, found := rules.Apply(url)
		if found != (want != "") || found && got != want || !found && got != url {
			t.Errorf("%s is mirrored to %s (%t), want %q", url, got, found, want)
		}
	}
}

func TestARuleMayIncludeTheNameOfAChart(t *testing.T) {
	for _, c := range []struct{ repository, name, want string }{
		{"oci://quay.io/jetstack/charts/", "cert-manager", "oci://inside/x certs"},
		{"oci://quay.io/jetstack", "charts/cert-manager", "oci://inside/x certs"},
		{"oci://quay.io/jetstack/charts", "trust", "oci://inside:5000/quay/jetstack/charts trust"},
		{"oci://ghcr.io/charts", "app", "https://inside app"},
		{"oci://ghcr.io/charts", "app-two", "oci://ghcr.io/charts app-two"},
		{"https://charts.example/stable?sig=secret", "web", "oci://inside/charts/stable web"},
		{"https://charts.example/stable", "db", "https://inside/all db"},
	} {
		if repository, name, _ := rules.Chart(c.repository, c.name); repository+" "+name != c.want {
			t.Errorf("%s in %s is %s in %s, want %s", c.name, c.repository, name, repository, c.want)
		}
	}
}

func TestOnlyAURLThatCanMatchOrBeFetchedIsValid(t *testing.T) {
	for _, rule := range append(rules, Rule{"public.ecr.aws", "file:///srv"}, Rule{"127.0.0.1:5000", "."}) {
		if CheckFrom(rule.From) != nil || CheckTo(rule.To) != nil {
			t.Errorf("%v: %v, %v", rule, CheckFrom(rule.From), CheckTo(rule.To))
		}
	}
	for _, from := range []string{"", "./a", "/a", "file:///a", "ftp://host", "*.example", "https://host/a?b", "quay.io/app:1", "https://"} {
		if CheckFrom(from) == nil {
			t.Errorf("%q is taken as a From", from)
		}
	}
	for _, to := range []string{"", "inside/a", "inside:5000/a", "ftp://host", "https://host/a?b", "oci://host/app:1"} {
		if CheckTo(to) == nil {
			t.Errorf("%q is taken as a To", to)
		}
	}
}
