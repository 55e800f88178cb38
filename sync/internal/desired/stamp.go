package desired

import "fmt"

// Stamp is on the objects of a chart that shows its revision, so that the number outlasts the App's record.
type Stamp struct {
	Revision int
	Release  string
}

// String gives the value of the annotation.
func (s Stamp) String() string { return fmt.Sprint(s.Revision, " of ", s.Release) }

// ParseStamp returns the zero Stamp for what is none.
func ParseStamp(text string) (s Stamp) {
	if _, err := fmt.Sscanf(text, "%d of %s", &s.Revision, &s.Release); err != nil {
		return Stamp{}
	}
	return s
}
