package health

import (
	"regexp"
	"slices"
	"strings"
)

// tone is what a phase, a reason or a condition's type says. Of several words, the larger tone counts.
type tone int

const (
	neutral tone = iota
	// good is a goal that is reached.
	good
	// off is what has been stopped on purpose.
	off
	// lacking is a goal that is not reached, with no word of why.
	lacking
	// busy is work under way.
	busy
	// bad is trouble.
	bad
)

// vocabulary has the tone of each word. Any other word that ends in "ing" is busy, if it is in a phase or a reason.
var vocabulary = tones(map[tone]string{
	good: `ready available healthy ok okay green up online active running serving listening watching working
		succeeded success successful successfully succeed complete completed done finished passed
		synced synchronized reconciled applied deployed installed provisioned created configured initialized initialised
		accepted admitted approved programmed resolved established bound connected registered attached reachable
		valid validated verified compliant stable current uptodate published issued live operational
		true enabled exists present idle normal good steady latest
		scheduled allocated assigned activated launched provided generated imported populated satisfied fulfilled
		updated upgraded restored migrated replicated promoted renewed signed mounted enforced ensured processed executed`,
	off: `paused suspended stopped hibernated hibernating halted disabled`,
	lacking: `unavailable unready unknown unbound unsynced outofsync outdated stale inactive incomplete
		partial partially yellow terminated exited deleted removed destroyed detached rolledback`,
	busy: `pending progress progressing inprogress reconciling waiting wait awaiting queued new init started submitted requested
		creating updating upgrading deleting terminating provisioning deploying installing initializing initialising
		starting restarting stopping scaling syncing rolling migrating restoring recovering applying processing
		issuing pausing resuming draining`,
	bad: `error errors errored err exception fail fails failed failing failure failures fatal panic
		degraded unhealthy broken red down critical offline lost crash crashed backoff stalled stuck
		invalid misconfigured malformed bad illegal unsupported incompatible unrecoverable terminal
		rejected denied refused forbidden unauthorized aborted cancelled canceled blocked
		timeout timedout exceeded expired missing unreachable disconnected unschedulable insufficient
		conflict conflicted conflicts mismatch noncompliant violation violations unable cannot unsuccessful
		incorrect wrong orphaned warning killed oom evicted preempted fault faulted faulty corrupt corrupted damaged
		impaired revoked throttled exhausted overloaded abandoned interrupted dead`,
})

// nouns end in "ing", and are no work under way.
var nouns = strings.Fields(`binding mapping setting string thing nothing something ring ping during existing
	logging monitoring networking routing tracing alerting billing matching following`)

// remarks end the types of conditions that are no goal and no fault.
var remarks = strings.Fields(`warning warnings enabled disabled idle limited`)

func tones(lists map[tone]string) map[string]tone {
	byWord := map[string]tone{}
	for t, list := range lists {
		for word := range strings.FieldsSeq(list) {
			byWord[word] = t
		}
	}
	for word := range strings.FieldsSeq(lists[good]) {
		byWord["un"+word] = max(byWord["un"+word], lacking)
	}
	return byWord
}

var (
	wordPattern = regexp.MustCompile(`[A-Z]?[a-z]+|[A-Z]+`)
	// wordStart parts an acronym from the word after it.
	wordStart = regexp.MustCompile(`[A-Z][a-z]`)
	compounds = strings.NewReplacer(
		" up to date ", " uptodate ", " out of sync ", " outofsync ", " timed out ", " timedout ", " back off ", " backoff ",
		" non compliant ", " noncompliant ", " not found ", " missing ", " not exist ", " missing ", " could not ", " cannot ",
		" can not ", " cannot ", " not allowed ", " forbidden ", " not permitted ", " forbidden ", " not supported ", " unsupported ",
		" not valid ", " invalid ", " scaling down ", " scaling ", " scale down ", " scale ", " scaled down ", " scaled ",
		" shutting down ", " stopping ", " shut down ", " stopped ", " rolled back ", " rolledback ",
		" rate limited ", " throttled ", " already exists ", " conflict ",
	)
)

// wordsOf splits CamelCase, snake_case and prose into words in lower case.
func wordsOf(phrase string) []string {
	words := wordPattern.FindAllString(wordStart.ReplaceAllString(phrase, " $0"), -1)
	return strings.Fields(compounds.Replace(" " + strings.ToLower(strings.Join(words, " ")) + " "))
}

func isNegation(word string) bool { return word == "not" || word == "no" || word == "without" }

// toneOf reads a phase or a reason.
func toneOf(phrase string) tone {
	words := wordsOf(phrase)
	strongest := toneOfWords(words, func(word string) tone {
		t, known := vocabulary[word]
		if !known && strings.HasSuffix(word, "ing") && !slices.Contains(nouns, word) {
			return busy
		}
		return t
	})
	// In ProvisioningSucceeded, the work is over.
	if strongest == busy && vocabulary[words[len(words)-1]] == good && !slices.ContainsFunc(words, isNegation) && !slices.ContainsFunc(words, isWait) {
		return good
	}
	return strongest
}

func isWait(word string) bool {
	return slices.Contains([]string{"wait", "waiting", "awaiting", "pending"}, word)
}

// toneOfProse reads a message, in which only the words of the vocabulary count.
func toneOfProse(message string) tone {
	return toneOfWords(wordsOf(message), func(word string) tone { return vocabulary[word] })
}

func toneOfWords(words []string, of func(string) tone) (strongest tone) {
	negated := false
	for _, word := range words {
		t := of(word)
		switch {
		case isNegation(word):
			negated = true
			continue
		case t == neutral:
			continue
		case negated && t == good:
			t = lacking
		case negated:
			t = neutral
		}
		negated = false
		strongest = max(strongest, t)
	}
	return strongest
}

// toneOfType says what a condition means when it is true. Its last word decides, so
// ScalingActive is good and UpgradeFailed is bad.
func toneOfType(kind string) tone {
	words := wordsOf(kind)
	if len(words) == 0 || slices.Contains(remarks, words[len(words)-1]) {
		return neutral
	}
	last := vocabulary[words[len(words)-1]]
	switch whole := toneOfProse(kind); {
	case last == neutral && whole < bad && strings.HasSuffix(words[len(words)-1], "able"):
		return neutral // what it could do, as in LiveMigratable
	case slices.ContainsFunc(words, isNegation), whole == bad && last != good:
		return whole
	case last == neutral && vocabulary[words[0]] != neutral:
		return vocabulary[words[0]] // as in ScalingUp, ReadyForUse and PendingRestart
	}
	return last
}
