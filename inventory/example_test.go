package inventory_test

import (
	"context"
	"fmt"
	"log"

	"github.com/trimtab-dev/trimtab/internal/sandbox"
	"github.com/trimtab-dev/trimtab/inventory"
)

func Example() {
	ctx := context.Background()
	config, stop := sandbox.ForExample() // any *rest.Config will do
	defer stop()
	store, err := inventory.NewStore(config, "default", "trimtab")
	if err != nil {
		log.Panic(err)
	}

	// As a rule, the package sync has written the records.
	err = store.Save(ctx, &inventory.Record{
		Source: "platform", App: "db", Status: inventory.Status{Phase: inventory.Synced, Health: inventory.Healthy},
		Entries: []inventory.Entry{{
			Key:  inventory.Key{Kind: "PersistentVolumeClaim", Namespace: "db", Name: "data"},
			Hold: inventory.Hold{Reason: "it holds data"},
		}},
	})
	if err != nil {
		log.Panic(err)
	}

	records, err := store.Records(ctx, "platform", "")
	if err != nil {
		log.Panic(err)
	}
	for _, record := range records {
		fmt.Println(record.App, "is", record.Status.Phase)
		for _, entry := range record.Held() {
			fmt.Println(entry.Key, "is held:", entry.Hold.Reason)
		}
	}
	// Output:
	// db is Synced
	// PersistentVolumeClaim/db/data is held: it holds data
}
