// Package bench holds the benchmarks that make bench runs, on Linux. They drive
// the built binary against a real API server. docs/performance.md has their results.
package bench
