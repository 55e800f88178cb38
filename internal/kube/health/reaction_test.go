package health

import (
	"reflect"
	"testing"
	"time"
)

func TestOnlyAStatusWithNoGenerationNeedsTimeToReact(t *testing.T) {
	const canary = "apiVersion: flagger.app/v1beta1, kind: Canary, "
	for object, want := range map[string]Reaction{
		widget: {},
		widget + ", status: {phase: Ready, observedGeneration: 1}": {},
		widget + ", status: {phase: Ready}":                        {Within: 10 * time.Second},
		canary + "status: {phase: Failed}":                         {Within: 10 * time.Second},
		canary + "spec: {targetRef: {kind: Deployment, name: web}}, status: {phase: Succeeded, trackedConfigs: {configmap/a: hash}}": {
			Within: 70 * time.Second, Others: []string{Subject("Deployment", "web"), Subject("ConfigMap", "a")},
		},
	} {
		if got := ReactionOf(parse(t, object), true); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, want %+v", object, got, want)
		}
	}
}
