package render_test

import (
	"context"
	"fmt"
	"log"

	"github.com/trimtab-dev/trimtab/render"
	"github.com/trimtab-dev/trimtab/source"
)

func Example() {
	ctx := context.Background()
	src, err := source.Open("testdata/shop", source.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer src.Close()
	snapshot, err := src.Snapshot(ctx)
	if err != nil {
		log.Panic(err)
	}

	apps, err := render.Apps(snapshot, ".", "shop")
	if err != nil {
		log.Panic(err)
	}
	renderer := render.New(render.Options{})
	defer renderer.Close()
	resolver := render.Resolver{Vars: map[string]string{"REGION": "eu"}}
	for _, app := range apps {
		output, err := renderer.Render(ctx, snapshot, app, resolver)
		if err != nil {
			log.Panic(err)
		}
		for _, object := range output.Objects {
			fmt.Printf("%s: %s %s from %s\n%s\n", app.Name, object.Kind, object.Name, object.Position, object.JSON)
		}
	}
	// Output:
	// web: ConfigMap settings from web/settings.yaml:1
	// {"apiVersion":"v1","data":{"mode":"live","region":"eu"},"kind":"ConfigMap","metadata":{"name":"settings"}}
}
