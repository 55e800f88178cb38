package forge_test

import (
	"net/http"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/report/forge"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestTheAPIIsFoundFromTheWebAddress(t *testing.T) {
	const comments = "/repos/team/src/issues/1/comments "
	for _, c := range []struct{ kind, url, repository, want string }{
		{"github", "", "team/src", "https://api.github.com" + comments + "https://api.github.com/graphql "},
		{"github", "https://www.GitHub.com/", "team/src", "https://api.github.com" + comments + "https://api.github.com/graphql "},
		{"github", "https://team.ghe.com", "team/src", "https://api.team.ghe.com" + comments + "https://api.team.ghe.com/graphql "},
		{"github", "https://git.example:8443", "team/src", "https://git.example:8443/api/v3" + comments + "https://git.example:8443/api/graphql "},
		{"gitlab", "", "team/apps/src", "https://gitlab.com/api/v4/projects/team%2Fapps%2Fsrc/merge_requests/1/notes https://gitlab.com/api/v4/user "},
		{"gitlab", "https://git.example/lab/", "team/src", "https://git.example/lab/api/v4/projects/team%2Fsrc/merge_requests/1/notes https://git.example/lab/api/v4/user "},
		{"forgejo", "https://git.example/sub/", "team/src", "https://git.example/sub/api/v1" + comments + "https://git.example/sub/api/v1/user "},
	} {
		var asked string
		f := connect(t, withToken(forge.Options{Type: c.kind, URL: c.url, Repository: c.repository, Transport: inMemory(func(r *http.Request) (*http.Response, error) {
			asked += r.URL.Scheme + "://" + r.URL.Host + r.URL.EscapedPath() + " "
			if r.URL.RawQuery != "" {
				return respond(http.StatusOK, "[]")
			}
			return respond(http.StatusOK, `{"id":1,"data":{"viewer":{"databaseId":1}}}`)
		})}, "token"))
		equal(t, asked, "")
		call(f.Comment(t.Context(), 1, marker)).isNotFound(t)
		equal(t, asked, c.want)
	}
}

func TestWrongOptionsAreExplained(t *testing.T) {
	for _, c := range []struct{ kind, url, repository, want string }{
		{"bitbucket", "", "team/src", "use github, gitlab, gitea or forgejo"},
		{"gitea", "", "team/src", "its web address"},
		{"gitea", "git.example", "team/src", "its web address"},
		{"gitea", "ssh://git.example", "team/src", "its web address"},
		{"gitea", "https://team:hidden@git.example", "team/src", "no user, password"},
		{"gitea", "https://team:hidden%@git.example", "team/src", "its web address"},
		{"github", "", "src", "org/name"},
		{"github", "", "team/apps/src", "org/name"},
		{"gitlab", "", "team/../src", "org/name"},
		{"gitlab", "", "team/src?x", "org/name"},
		{"gitlab", "", "team/src", "needs a token"},
	} {
		_, err := forge.New(forge.Options{Type: c.kind, URL: c.url, Repository: c.repository})
		testenv.Fails(t, err, c.want)
		testenv.Lacks(t, err.Error(), "hidden")
	}
}
