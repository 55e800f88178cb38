package redact

import "testing"

func TestAValueIsFoundCutShortOrInAnotherCaseAndAFilesWordsAreNot(t *testing.T) {
	var values Values
	values.Add("correct-horse")
	values.Add("Xk29fjLq8ZmP0aVb")
	values.Add("containers: [configuration]\ntoken: 9d8e7f6a5b4c3d2e")
	got := values.Scrub("CORRECT-HORSE, xk29fjlq8z..., 7f6a5b4c3d, 636f72726563742d686f727365; the containers have no configuration")
	if want := "***, ***..., ***, ***; the containers have no configuration"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
