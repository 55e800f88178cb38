package sandbox

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/trimtab-dev/trimtab/internal/test/gittest"
	"github.com/trimtab-dev/trimtab/internal/test/testenv"
)

func TestAFolderCalledEtcdIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	gittest.WriteFiles(t, dir, map[string]string{"etcd/statefulset.yaml": "somebody's work"})
	etcd, err := startEtcd(t.Context(), dir)
	testenv.Check(t, err)
	etcd.Close()
	_, err = os.Stat(filepath.Join(dir, "etcd", "statefulset.yaml"))
	testenv.Check(t, err)
}
