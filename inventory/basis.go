package inventory

// Basis is what an App that uses remote bases, files or charts was last rendered
// from, those remotes aside. While they are unreachable, it shows that a stored
// output is still what the source asks for.
type Basis struct {
	// Read are the files and folders whose content the render took, and Probed
	// those of which it only asked what they are.
	Read   []string `json:"read,omitempty"`
	Probed []string `json:"probed,omitempty"`
	// Objects are the ConfigMaps and Secrets that it took variables or values from.
	Objects []Key `json:"objects,omitempty"`
	// Digest is a keyed digest of all these, the App's spec and the output.
	Digest string `json:"digest"`
}
