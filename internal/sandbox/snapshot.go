package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
)

// Snapshot is a copy of etcd's data at one moment.
type Snapshot struct{ path string }

// Snapshot saves etcd's data while the cluster runs. It replaces the snapshot before it.
func (s *Sandbox) Snapshot() (Snapshot, error) {
	file, err := os.Create(s.path("etcd.snapshot"))
	if err != nil {
		return Snapshot{}, err
	}
	data := s.etcd.Server.Backend().Snapshot()
	_, err = data.WriteTo(file)
	return Snapshot{file.Name()}, errors.Join(err, data.Close(), file.Close())
}

// Restore stops the control plane, takes etcd back to a snapshot, and starts it
// all again at the same address. bump is as etcdutl's --bump-revision with
// --mark-compacted; with 0, revisions go back too.
func (s *Sandbox) Restore(ctx context.Context, from Snapshot, bump uint64) (err error) {
	s.Close()
	s.etcd, err = restoreEtcd(ctx, s.options.Dir, from, bump)
	if err != nil {
		return fmt.Errorf("restoring etcd: %w", err)
	}
	return s.startKubernetes(ctx)
}
