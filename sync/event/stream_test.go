package event

import (
	"fmt"
	"testing"
)

func TestAStateIsReadOnceForEachTransitionAndOutlastsItsEngine(t *testing.T) {
	var stream Stream
	at := Place{Source: "platform", Cluster: "eu"}
	reads := 0
	detach := stream.Attach(at, func() State {
		reads++
		return State{Revision: fmt.Sprint(reads)}
	})
	expect := func(want string) {
		t.Helper()
		if got := stream.State(at).Revision; got != want {
			t.Errorf("the state is that of read %q, want %q", got, want)
		}
	}
	expect("1")
	stream.Publish(Transition{Place: Place{Source: "other", Cluster: "eu"}})
	expect("1")
	stream.Publish(Transition{Place: at})
	expect("2")
	detach()
	stream.Publish(Transition{Place: at})
	expect("3")
	stream.Forget(at)
	expect("")
}
