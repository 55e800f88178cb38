package helm

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"
)

// mayDraw matches the actions that can lead to a draw.
var mayDraw = regexp.MustCompile(`\b(include|tpl|` + strings.Join(slices.Concat(secretFunctions, timedFunctions), "|") + `)\b`)

// withSites returns a template that says where it is before each action that
// may draw. A draw then belongs to its place, such as the key that it is the
// value of, and not to its turn, which other values can change.
func withSites(text string) string {
	tree := parse.New("")
	trees := map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		return text // Helm reports it
	}
	f := siteFinder{text: text, found: map[int]site{}}
	for _, tree := range trees {
		f.walk(tree.Root, nil)
	}
	var out strings.Builder
	last := 0
	seen := map[string]int{}
	for _, at := range slices.Sorted(maps.Keys(f.found)) {
		s := f.found[at]
		trim := ""
		if trimsLeft.MatchString(text[at:]) {
			trim = "- "
		}
		seen[s.label]++
		fmt.Fprintf(&out, "%s{{%strimtabAt %q %s}}", text[last:at], trim, digest(s.label, seen[s.label]), strings.Join(s.items, " "))
		last = at
	}
	return out.String() + text[last:]
}

var trimsLeft = regexp.MustCompile(`^\{\{-\s`)

type site struct {
	label string
	// items are the variables of the loops around it.
	items []string
}

type siteFinder struct {
	text  string
	found map[int]site // by where the action starts
}

func (f siteFinder) walk(node parse.Node, items []string) {
	var branch *parse.BranchNode
	switch node := node.(type) {
	case *parse.ListNode:
		for i := 0; node != nil && i < len(node.Nodes); i++ {
			f.walk(node.Nodes[i], items)
		}
	case *parse.ActionNode:
		if mayDraw.MatchString(node.String()) {
			f.add(node, items)
		}
	case *parse.TemplateNode:
		f.add(node, items)
	case *parse.IfNode:
		branch = &node.BranchNode
	case *parse.WithNode:
		branch = &node.BranchNode
	case *parse.RangeNode:
		f.walk(node.ElseList, items)
		items = slices.Clip(items)
		if len(node.Pipe.Decl) == 0 {
			items = append(items, ".")
		}
		for _, variable := range node.Pipe.Decl {
			items = append(items, variable.String())
		}
		f.walk(node.List, items)
	}
	if branch != nil {
		f.walk(branch.List, items)
		f.walk(branch.ElseList, items)
	}
}

// add labels an action with the text that its line starts with, or else with itself.
func (f siteFinder) add(node parse.Node, items []string) {
	at := strings.LastIndex(f.text[:node.Position()], "{{")
	lead, _, _ := strings.Cut(f.text[strings.LastIndex(f.text[:at], "\n")+1:], "{{")
	action, _, _ := strings.Cut(node.String(), ":=")
	f.found[at] = site{cmp.Or(strings.TrimSpace(lead), action), items}
}

// identify tells the rounds of a loop apart by something other than their order.
func identify(items []any) (names []string) {
	for _, item := range items {
		if fields, ok := item.(map[string]any); ok {
			item = fmt.Sprint(fields["name"], fields["user"], fields["username"], fields["key"])
		}
		if name, ok := item.(string); ok {
			names = append(names, name)
		}
	}
	return names
}
