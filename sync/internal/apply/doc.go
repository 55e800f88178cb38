// Package apply makes the requests that a plan calls for: dry runs, writes and deletions.
// Each of its types serves one pass.
//
// A [Planner] reads what the watches do not show, and a [Checker] makes dry runs; neither
// writes. An [Applier] takes a plan through its stages, and a [Repairer] undoes drift; both
// write through a [Writer]. A [Pruner] deals with what has left the App, and a [Drainer]
// stops and starts workloads. Whatever can destroy data goes through the package guard.
package apply
