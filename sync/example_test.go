package sync_test

import (
	"context"
	"fmt"
	"log"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/source"
	trimsync "github.com/trimtab-dev/trimtab/sync"
)

func Example() {
	ctx := context.Background()
	config, stop := sandbox.ForExample() // any *rest.Config will do
	defer stop()
	cluster, err := trimsync.Connect(ctx, config, trimsync.Options{})
	if err != nil {
		log.Panic(err)
	}
	src, err := source.Open("testdata/shop", source.Options{})
	if err != nil {
		log.Panic(err)
	}
	defer src.Close()
	job := trimsync.Job{Source: src, Namespace: "shop"}

	plans, err := cluster.Diff(ctx, job)
	if err != nil {
		log.Panic(err)
	}
	for _, change := range plans[0].Changes {
		fmt.Println(change.Object, "would be", change.Action)
	}

	records, err := cluster.Apply(ctx, job, trimsync.ApplyOptions{Wait: true})
	if err != nil {
		log.Panic(err)
	}
	for _, record := range records {
		fmt.Println(record.App, "is", record.Status.Phase, "and", record.Status.Health)
	}
	// Output:
	// Namespace/shop would be created
	// ConfigMap/shop/settings would be created
	// shop is Synced and Healthy
}
