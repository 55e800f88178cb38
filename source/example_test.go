package source_test

import (
	"context"
	"fmt"
	"io/fs"
	"log"

	"github.com/trimtab-dev/trimtab/source"
)

func Example() {
	// A git URL is opened in the same way.
	src, err := source.Open("testdata/shop", source.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer src.Close()

	snapshot, err := src.Snapshot(context.Background())
	if err != nil {
		log.Panic(err)
	}
	content, err := fs.ReadFile(snapshot, "settings.yaml")
	if err != nil {
		log.Panic(err)
	}
	fmt.Printf("%s", content)
	// Output:
	// apiVersion: v1
	// kind: ConfigMap
	// metadata:
	//   name: settings
}
