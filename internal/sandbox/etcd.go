package sandbox

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"syscall"

	"go.etcd.io/etcd/etcdutl/v3/snapshot"
	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
)

// startEtcd starts an empty single-member etcd.
func startEtcd(ctx context.Context, dir string) (*embed.Etcd, error) {
	config := etcdConfig(dir)
	if err := os.RemoveAll(config.Dir); err != nil {
		return nil, err
	}
	return runEtcd(ctx, config)
}

// restoreEtcd starts an etcd from a snapshot, as etcdutl snapshot restore prepares it.
func restoreEtcd(ctx context.Context, dir string, from Snapshot, bump uint64) (*embed.Etcd, error) {
	config := etcdConfig(dir)
	if err := os.RemoveAll(config.Dir); err != nil {
		return nil, err
	}
	// A child that is forked meanwhile would keep the log locked until it has started its program.
	syscall.ForkLock.RLock()
	err := snapshot.NewV3(zap.NewNop()).Restore(snapshot.RestoreConfig{
		SnapshotPath: from.path, OutputDataDir: config.Dir, SkipHashCheck: true,
		Name: config.Name, PeerURLs: []string{config.AdvertisePeerUrls[0].String()},
		InitialCluster: config.InitialCluster, InitialClusterToken: config.InitialClusterToken,
		RevisionBump: bump, MarkCompacted: bump > 0,
	})
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	return runEtcd(ctx, config)
}

func etcdConfig(dir string) *embed.Config {
	anyPort := []url.URL{{Scheme: "http", Host: "127.0.0.1:0"}}
	config := embed.NewConfig()
	// The folder is emptied, so its name is one that nothing else in dir would have.
	config.Dir = filepath.Join(dir, "trimtab-sandbox.etcd")
	config.ListenClientUrls = anyPort
	config.AdvertiseClientUrls = anyPort
	config.ListenPeerUrls = anyPort
	config.AdvertisePeerUrls = anyPort
	config.InitialCluster = config.InitialClusterFromName(config.Name)
	config.EnableGRPCGateway = false
	config.UnsafeNoFsync = true // the data lives only as long as this process
	config.LogLevel = "error"
	config.LogOutputs = []string{filepath.Join(dir, "etcd.log")}
	return config
}

func runEtcd(ctx context.Context, config *embed.Config) (*embed.Etcd, error) {
	etcd, err := embed.StartEtcd(config)
	if err != nil {
		return nil, err
	}
	select {
	case <-etcd.Server.ReadyNotify():
		return etcd, nil
	case err = <-etcd.Err():
	case <-ctx.Done():
		err = ctx.Err()
	}
	etcd.Close()
	return nil, err
}
