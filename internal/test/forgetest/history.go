package forgetest

import (
	"net/http"
	"strings"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
)

// root is where every made-up branch starts.
var root = strings.Repeat("1", 40)

// UseGit has tips and ancestors answered from a real repository.
func (s *Server) UseGit(repo *gittest.Repo) {
	defer s.lock()()
	s.git = repo
}

func (s *Server) tip(branch string) string {
	if s.git != nil {
		return s.git.BareGit("rev-parse", "refs/heads/"+branch)
	}
	tip := root
	for _, p := range s.pulls {
		if p.base == branch && p.merge != "" {
			tip = p.merge
		}
	}
	return tip
}

func (s *Server) ancestor(commits []string) string {
	if s.git != nil {
		return s.git.BareGit(append([]string{"merge-base"}, commits...)...)
	}
	return root
}

func (g github) getRef(r *http.Request) answer {
	return found(object{"ref": "refs/heads/" + r.PathValue("branch"), "object": object{"type": "commit", "sha": g.server.tip(r.PathValue("branch"))}})
}

func (g github) compare(r *http.Request) answer {
	return found(object{"merge_base_commit": object{"sha": g.server.ancestor(strings.Split(r.PathValue("basehead"), "..."))}})
}

func (g gitlab) getBranch(r *http.Request) answer {
	return found(object{"name": r.PathValue("branch"), "commit": object{"id": g.server.tip(r.PathValue("branch"))}})
}

func (g gitlab) mergeBase(r *http.Request) answer {
	if refs := r.URL.Query()["refs[]"]; len(refs) >= 2 {
		return found(object{"id": g.server.ancestor(refs)})
	}
	return refuse(http.StatusBadRequest, "Provide at least 2 refs")
}
