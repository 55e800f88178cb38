package setup

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/trimtab-dev/trimtab/internal/config/v1alpha1"
	"github.com/trimtab-dev/trimtab/internal/kube"
)

// ownClient returns a client of trimtab's own cluster.
func (s Setup) ownClient(ctx context.Context) (*corev1client.CoreV1Client, error) {
	config, err := s.RESTConfig(ctx, v1alpha1.Cluster{})
	if err != nil {
		return nil, err
	}
	return corev1client.NewForConfig(config)
}

// secretOf names the Secret that holds a cluster's kubeconfig.
func (s Setup) secretOf(c v1alpha1.Cluster) (namespace, name string) {
	namespace, name, qualified := strings.Cut(c.KubeconfigSecret, "/")
	if !qualified {
		return s.Config.StateNamespace, c.KubeconfigSecret
	}
	return namespace, name
}

func (s Setup) fromSecret(ctx context.Context, c v1alpha1.Cluster) (*rest.Config, error) {
	ctx, cancel := context.WithTimeout(ctx, Patience)
	defer cancel()
	client, err := s.ownClient(ctx)
	if err != nil {
		return nil, err
	}
	namespace, name := s.secretOf(c)
	secret, err := client.Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if kube.Absent(err) {
		return nil, fmt.Errorf("there is no such Secret in %s", namespace)
	}
	if err != nil {
		return nil, err
	}
	keys := slices.Collect(maps.Keys(secret.Data))
	if len(keys) > 1 {
		keys = slices.DeleteFunc([]string{"kubeconfig", "value"}, func(key string) bool { return secret.Data[key] == nil })
	}
	if len(keys) == 0 {
		return nil, errors.New("the Secret needs a key called kubeconfig or value")
	}
	loaded, err := clientcmd.Load(secret.Data[keys[0]])
	if err != nil {
		return nil, errors.New("the Secret does not hold a kubeconfig") // the parser would quote it
	}
	if err := selfContained(loaded); err != nil {
		return nil, err
	}
	return clientcmd.NewDefaultClientConfig(*loaded, &clientcmd.ConfigOverrides{CurrentContext: c.Context}).ClientConfig()
}

// selfContained keeps whoever can write a Secret from running a program here, or
// from having this machine's files sent to a server of theirs.
func selfContained(config *clientcmdapi.Config) error {
	for name, user := range config.AuthInfos {
		if user.Exec != nil || user.AuthProvider != nil {
			return fmt.Errorf("its user %q runs a program or plug-in, which one from a Secret may not; give it a token or certificate", name)
		}
		if user.TokenFile+user.ClientCertificate+user.ClientKey != "" {
			return fmt.Errorf("its user %q names a local file, which one from a Secret may not; put the data in it", name)
		}
	}
	for name, cluster := range config.Clusters {
		if cluster.CertificateAuthority != "" {
			return fmt.Errorf("its cluster %q names a local file, which one from a Secret may not; use certificate-authority-data", name)
		}
	}
	return nil
}

// WatchKubeconfig calls changed whenever a cluster's kubeconfig may have changed, until ctx ends.
func (s Setup) WatchKubeconfig(ctx context.Context, c v1alpha1.Cluster, changed func()) {
	client, err := s.ownClient(ctx)
	if c.KubeconfigSecret == "" || err != nil {
		wait.UntilWithContext(ctx, func(context.Context) { changed() }, 2*time.Second)
		return
	}
	namespace, name := s.secretOf(c)
	_, controller := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(client.RESTClient(), "secrets", namespace, fields.OneTermEqualSelector("metadata.name", name)),
		ObjectType:    &corev1.Secret{},
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(any) { changed() },
			UpdateFunc: func(any, any) { changed() },
		},
	})
	controller.RunWithContext(ctx)
}
