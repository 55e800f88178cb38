package fault

import (
	"errors"
	"testing"
)

func TestOnlyAQuotaOfCountsThatIsExactlyFullHasRoomForASuccessor(t *testing.T) {
	for text, want := range map[string]bool{
		"requested: services=1, used: services=2, limited: services=2":                               true,
		"requested: count/jobs.batch=1, used: count/jobs.batch=1, limited: count/jobs.batch=1":       true,
		"requested: services=1, used: services=3, limited: services=2":                               false,
		"requested: services.nodeports=1, used: services.nodeports=1, limited: services.nodeports=1": false,
		"requested: cpu=1, used: cpu=2, limited: cpu=2":                                              false,
	} {
		if got := OneTooMany(errors.New("exceeded quota: q, " + text)); got != want {
			t.Errorf("%s: %t", text, got)
		}
	}
}

func TestARefusalNamesOnlyWholeNames(t *testing.T) {
	refusal := errors.New(`host "shop.test" is already defined in ingress web/shop-old. Rename it`)
	if !Names(refusal, "shop-old") || Names(refusal, "shop") || Names(refusal, "old") {
		t.Error("it names shop-old, and nothing else")
	}
}

func TestAConversionWebhookThatIsDownCondemnsNoVersion(t *testing.T) {
	for text, want := range map[string]bool{
		"request to convert CR to an invalid group/version: example.com/v1":                                   true,
		"failed to convert new object: conversion webhook for example.com/v2, Kind=Widget failed: unknown v1": true,
		`failed to convert new object: conversion webhook for example.com/v2, Kind=Widget failed: Post "x"`:   false,
		"failed to create typed patch object (a/b): .spec.x: field not declared in schema":                    false,
	} {
		if got := Unconvertible(errors.New(text)); got != want {
			t.Errorf("%s: %t", text, got)
		}
	}
}
