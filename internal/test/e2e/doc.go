// Package e2e tests the built programs against a real control plane, which the
// tests share: each has its own origin, namespaces and API user.
package e2e
