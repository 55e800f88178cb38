package inventory

import "time"

// ConnectionState is how a daemon stands with a cluster.
type ConnectionState string

// The states.
const (
	Connected    ConnectionState = "Connected"
	Reconnecting ConnectionState = "Reconnecting"
	// Lost is Reconnecting for over a minute.
	Lost ConnectionState = "Lost"
	// BadConfig will not pass until the kubeconfig, or the rights, are mended.
	BadConfig ConnectionState = "BadConfig"
)

// Connection is a ConnectionState with its history.
type Connection struct {
	Cluster string          `json:"name"`
	State   ConnectionState `json:"state"`
	// Since is when the cluster was last reached, or lost.
	Since     time.Time `json:"since,omitzero"`
	Attempts  int       `json:"attempts,omitempty"`
	NextRetry time.Time `json:"nextRetry,omitzero"`
	Message   string    `json:"message,omitempty"`
}
