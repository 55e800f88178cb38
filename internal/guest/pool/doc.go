// Package pool keeps instances of a template started, and hands them out.
//
// Who has which instance is in one ledger for each pool. Claims, releases and the
// daemon all change it by compare-and-swap, so no two get the same, whoever crashes.
//
// A Handle is the side of those who claim and release. A Keeper is the daemon's side:
// it renders the templates, plans each pool, and has its runner start and destroy the
// instances. Its Lender serves previews, and its archiver keeps claims through a restore of etcd.
package pool
