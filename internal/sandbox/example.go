package sandbox

import (
	"context"
	"log"
	"os"

	"k8s.io/client-go/rest"
)

// ForExample starts an API server for an example, which has no test to fail, and so panics.
func ForExample() (_ *rest.Config, stop func()) {
	dir, err := os.MkdirTemp("", "trimtab-example-")
	if err != nil {
		log.Panic(err)
	}
	s, err := Start(context.Background(), Options{Dir: dir, NoControllers: true})
	if err != nil {
		log.Panic(err)
	}
	return s.Config(), func() {
		s.Close()
		_ = os.RemoveAll(dir) // it is among the temporary files
	}
}
