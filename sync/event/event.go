// Package event has what the engine tells of its work: an [Event] for each thing that it does.
package event

import (
	"time"

	"github.com/trimtab-dev/trimtab/inventory"
)

// Event is something that happened to an App.
type Event struct {
	// App is empty for an event of the source as a whole.
	App string
	// Object is zero for an event of the App as a whole.
	Object inventory.Key
	Action Action
	// Detail says more, and holds no Secret's value.
	Detail string
	// Took and Lag are set for Applied: the time since trimtab began to apply
	// the change, and since the revision was made. Lag is zero for a first sync.
	Took, Lag time.Duration
}

// Action is the kind of an Event or a Change.
type Action string

// What can happen to an object.
const (
	Created    Action = "created"
	Configured Action = "configured"
	Recreated  Action = "recreated"
	Repaired   Action = "repaired"
	Pruned     Action = "pruned"
	// Released objects are left in the cluster, and no longer managed.
	Released Action = "released"
	Held     Action = "held"
	// Adopted objects were somebody else's. Only a Review tells them from those that are Configured.
	Adopted Action = "adopted"
	// Drained objects are stopped for another App's change, and Resumed after it.
	Drained Action = "drained"
	Resumed Action = "resumed"
)

// What can be said of an App or a source.
const (
	// Status follows a change of an App's phase, health or message.
	Status Action = "status"
	Notice Action = "notice"
	// Applied says that all of a change is in the cluster.
	Applied Action = "applied"
	// Failure is a Status whose phase is Failed, or an error of the source.
	Failure Action = "error"
)

// Removed is the Detail of the Status event that follows the deletion of an App's record.
const Removed = "removed"
