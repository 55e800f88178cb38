package flux

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/trimtab-dev/trimtab/render/internal/dialect/declared"
	"github.com/trimtab-dev/trimtab/render/internal/recipe"
)

// action has the fields of a HelmRelease's install, upgrade, rollback and uninstall.
type action struct {
	Timeout                 metav1.Duration `json:"timeout"`
	DisableWait             bool            `json:"disableWait"`
	DisableHooks            bool            `json:"disableHooks"`
	DisableSchemaValidation bool            `json:"disableSchemaValidation"`
	CRDs                    string          `json:"crds"`
	SkipCRDs                bool            `json:"skipCRDs"`
	Remediation             remediation     `json:"remediation"`
	Strategy                struct {
		Name          string          `json:"name"`
		RetryInterval declared.Tuning `json:"retryInterval"`
	} `json:"strategy"`
	PreserveValues      bool   `json:"preserveValues"`
	DeletionPropagation string `json:"deletionPropagation"`

	ChartNameChangeStrategy  declared.Tuning `json:"chartNameChangeStrategy"`
	CleanupOnFail            declared.Tuning `json:"cleanupOnFail"`
	CreateNamespace          declared.Tuning `json:"createNamespace"`
	DisableOpenAPIValidation declared.Tuning `json:"disableOpenAPIValidation"`
	DisableTakeOwnership     declared.Tuning `json:"disableTakeOwnership"`
	DisableWaitForJobs       declared.Tuning `json:"disableWaitForJobs"`
	Force                    declared.Tuning `json:"force"`
	KeepHistory              declared.Tuning `json:"keepHistory"`
	Recreate                 declared.Tuning `json:"recreate"`
	Replace                  declared.Tuning `json:"replace"`
	ServerSideApply          declared.Tuning `json:"serverSideApply"`
}

type remediation struct {
	Retries              int    `json:"retries"`
	RemediateLastFailure *bool  `json:"remediateLastFailure"`
	IgnoreTestFailures   *bool  `json:"ignoreTestFailures"`
	Strategy             string `json:"strategy"`
}

type test struct {
	Enable         bool                `json:"enable"`
	IgnoreFailures bool                `json:"ignoreFailures"`
	Filters        []recipe.TestFilter `json:"filters"`
	Timeout        declared.Tuning     `json:"timeout"`
}

// rollsBack reports whether Flux would leave a failed upgrade rolled back.
func (a action) rollsBack() bool {
	return a.Strategy.Name != "RetryOnFailure" && *cmp.Or(a.Remediation.RemediateLastFailure, new(a.Remediation.Retries != 0))
}

func (t translation) followActions(h *helmRelease, release *recipe.Release) error {
	spec := &t.app.Spec
	spec.Rollout.AutoRollback = h.Upgrade.rollsBack()
	spec.Rollout.Timeout.Duration = max(cmp.Or(h.Install.Timeout, h.Timeout).Duration, cmp.Or(h.Upgrade.Timeout, h.Timeout).Duration)
	// A test whose failure counts for nothing is left to trimtab test.
	spec.Helm.Test = h.Test.Enable && !*cmp.Or(h.Upgrade.Remediation.IgnoreTestFailures, &h.Test.IgnoreFailures)
	t.recipe.Tests = h.Test.Filters

	release.SkipSchema = h.Install.DisableSchemaValidation || h.Upgrade.DisableSchemaValidation
	release.UpgradesCRDs = h.Upgrade.CRDs == "CreateReplace"
	spec.Helm.SkipCRDs = (h.Install.SkipCRDs || h.Install.CRDs == "Skip") && cmp.Or(h.Upgrade.CRDs, "Skip") == "Skip"
	for i, a := range []action{h.Install, h.Upgrade, h.Rollback, h.Uninstall} {
		if a.DisableHooks {
			t.recipe.SkipHooks = append(t.recipe.SkipHooks, []string{"install", "upgrade", "rollback", "delete"}[i])
		}
	}
	return cmp.Or(
		declared.Choose("spec.install.crds", h.Install.CRDs, "Create", "CreateReplace", "Skip"),
		declared.Choose("spec.upgrade.crds", h.Upgrade.CRDs, "Create", "CreateReplace", "Skip"),
		declared.Choose("spec.upgrade.remediation.strategy", h.Upgrade.Remediation.Strategy, "rollback"),
		declared.Choose("spec.uninstall.deletionPropagation", h.Uninstall.DeletionPropagation, "background", "foreground"),
		declared.Refuse(h.Upgrade.PreserveValues, "spec.upgrade.preserveValues", "write all values in the repository"),
	)
}
