package render

import "slices"

// Asked names what a render wanted of the source's files.
type Asked struct {
	// Read are the files and folders whose content it took, and Probed those of which it asked what they are.
	Read, Probed []string
}

// Asked returns that of an App's newest render, if that is the one that gave output.
func (r *Renderer) Asked(app string, output *Output) (asked Asked, known bool) {
	r.mu.Lock()
	cached := r.cache[app]
	r.mu.Unlock()
	if cached == nil || cached.output != output {
		return Asked{}, false
	}
	for q := range cached.inputs {
		if q.content {
			asked.Read = append(asked.Read, q.name)
		} else {
			asked.Probed = append(asked.Probed, q.name)
		}
	}
	slices.Sort(asked.Read)
	slices.Sort(asked.Probed)
	return asked, true
}

// Inputs gives the Output.Inputs of a render of app that asked the same of files.
func (a Asked) Inputs(files Files, app App) string {
	answers := inputs{}
	for content, names := range map[bool][]string{true: a.Read, false: a.Probed} {
		for _, name := range names {
			q := question{name, content}
			answers[q] = q.ask(files)
		}
	}
	return answers.digest(app.Spec)
}
