package health

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxDepth is how far below the status the parts of an object are looked for.
const maxDepth = 3

var (
	// summaryTypes are the conditions that speak for the whole object.
	summaryTypes = []string{"Ready", "Available", "Healthy", "Succeeded", "Synced", "Reconciled", "Accepted", "Programmed"}

	// wholePhases are the fields that speak for the whole object.
	wholePhases = []string{"phase", "state", "status", "health", "currentState", "currentPhase", "currentStatus", "printableStatus"}

	phaseField = regexp.MustCompile(`^(?i:phase|state|status|health|robustness|result|compliant)$|[a-z](Phase|State|Status|Health)$`)
	readyField = regexp.MustCompile(`^(ready|isReady|readyToUse|healthy|available|synced|applied|valid)$`)
	errorField = regexp.MustCompile(`^(error|errors|err|errorMessage|errorMsg|errorReason|errorDescription|failureMessage|failureReason)$|[a-z]Error$`)
	// otherTimeField matches what tells of the past, of a wish, or of something else than the object.
	otherTimeField = regexp.MustCompile(`^(last|prev|previous|past|old|recent|desired|target|next|expected|at)([A-Z]|$)|(?i:history|events|timestamps|transitions|spec|config|template)$`)
	// latestWorkField matches those of them that tell how the controller's present work stands.
	latestWorkField = regexp.MustCompile(`^last(Operation|Update|Reconcile|Sync)$`)
	// earlyPhase matches the phases that are a goal for others, and only a step for a run.
	earlyPhase = regexp.MustCompile(`^(?i:running|active|created|scheduled|accepted|admitted|initiali[sz]ed|launched|assigned)$`)
	// runKind matches the kinds that end, for which Running is not the goal.
	runKind = regexp.MustCompile(`(Job|Run|Task|Workflow|Backup|Restore|Snapshot|Migration)$`)
	// scheduleKind matches those of them that only start others.
	scheduleKind = regexp.MustCompile(`Cron|Schedule|Scaled`)
)

// finding is one thing that a status says.
type finding struct {
	tone    tone
	message string
	// final is true if the controller has given up.
	final bool
	// generation is that of its condition, or 0.
	generation int64
}

// reading gathers what the status of a kind with no rule says.
type reading struct {
	report   report
	isRun    bool
	findings []finding
	// mayPause is true if the object asks for a standstill in some way.
	mayPause bool
	// vouched is true if a condition, phase or flag says that the whole object is well.
	vouched bool
	// unread is a phase or a standstill of the whole object whose meaning is not known. It counts unless the object is vouched for.
	unread string
	// unclear is something less that cannot be read. It counts unless anything good is said.
	unclear string
	// stale is the generation of a Ready condition that is about an earlier spec, or 0.
	stale int64
}

// byConvention reads a status as most controllers mean it. The worst thing that it says counts.
func byConvention(r report) Result {
	if isBlank(r.object.Object["status"]) {
		if r.hasStatus && !isToldToPause(r) {
			return unreported(MayNeverReport)
		}
		return Result{Paused: isToldToPause(r)}
	}
	if conditions := r.status["conditions"]; text(conditions) != "" {
		return Result{State: Unknown, Message: "its status.conditions is text, and no list; give its kind a health rule"}
	}
	in := reading{report: r, isRun: isRun(r), mayPause: asksForStandstill(r)}
	in.readWhole()
	return in.verdict()
}

// isRun goes by the kind's name. One that calls itself Ready is a service all the same, unless it is a hook, which is run for its result.
func isRun(r report) bool {
	kind, marks := r.object.GetKind(), r.object.GetAnnotations()
	isHook := marks["helm.sh/hook"] != "" || marks["argocd.argoproj.io/hook"] != ""
	return runKind.MatchString(kind) && !scheduleKind.MatchString(kind) && (isHook || !conditionOf(r.object, "Ready").isTrue())
}

func (in *reading) verdict() Result {
	var worst finding
	told := isToldToPause(in.report)
	paused := told
	for _, f := range in.findings {
		if f.tone > worst.tone || f.final && !worst.final {
			worst = f
		}
		paused = paused || f.tone == off
	}
	var verdict Result
	switch {
	case told && (worst.tone < bad || in.report.isOld(cmp.Or(worst.generation, in.report.generation()))):
		// The controller of a paused object may never catch up, or call it ready.
		return Result{Paused: true}
	case paused && worst.tone < busy:
		verdict = Result{Paused: true}
	case worst.final:
		verdict = degraded(worst.message)
	case worst.tone == bad:
		verdict = failing(worst.message)
	case worst.tone == busy && in.isRun:
		verdict = running(worst.message + " (by its kind's name it is taken for a run; if it never ends, give it a health rule)")
	case worst.tone >= lacking:
		verdict = progressing(worst.message)
	case in.unread != "" && !in.vouched:
		verdict = Result{State: Progressing, Message: in.unread, Silence: ReportDue}
	case in.unclear != "" && worst.tone == neutral:
		verdict = Result{State: Progressing, Message: in.unclear, Silence: ReportDue}
	}
	if verdict.State == Healthy {
		return in.report.date(verdict, in.stale)
	}
	return in.report.date(verdict, worst.generation)
}

func (in *reading) note(t tone, message string) {
	in.findings = append(in.findings, finding{tone: t, message: message})
}

func (in *reading) readWhole() {
	conditions := slices.Clone(in.report.conditions)
	slices.SortStableFunc(conditions, func(a, b condition) int { return rankOf(a) - rankOf(b) })
	in.vouched = vouchFor(conditions)
	in.readConditions(conditions)
	in.readFields(in.report.status, "")
	in.readReplicas()
	in.readOmittedCount(in.report.status, "")
	// Where nothing else speaks, a message may.
	if why := explanationIn(in.report.status); toneOfProse(why) >= busy && !slices.ContainsFunc(in.findings, func(f finding) bool { return f.tone != neutral }) {
		in.note(toneOfProse(why), why)
	}
	if list, isSet := in.report.status["conditions"].([]any); isSet && len(list) == 0 {
		in.unclear = "it has no conditions yet"
	}
	// A run that has ended well may list attempts that have not.
	if !in.isRun || !hasEnded(conditions) {
		in.readParts(in.report.status, "", 1)
	}
}

// rankOf puts the conditions that sum up first, since they have the best messages.
func rankOf(c condition) int {
	if rank := slices.Index(summaryTypes, c.kind); rank >= 0 {
		return rank
	}
	return len(summaryTypes)
}

// vouchFor reports whether some condition sums up well.
func vouchFor(conditions []condition) bool {
	return slices.ContainsFunc(conditions, func(c condition) bool { return c.isTrue() && slices.Contains(summaryTypes, c.kind) })
}

func (in *reading) readConditions(conditions []condition) {
	vouched := vouchFor(conditions)
	for _, c := range conditions {
		t := toneOfCondition(c, vouched)
		if in.isRun && c.isTrue() && !hasEnded(conditions) && (c.kind == "Running" || c.kind == "Created") {
			t = busy
		}
		// Beside a newer condition, one that is about an earlier spec is left over.
		leftOver := c.generation != 0 && c.generation < in.report.generation() && !slices.Contains(summaryTypes, c.kind)
		if leftOver || t == off && c.part != "" {
			continue
		}
		switch {
		case t == off && !in.mayPause && c.isTrue():
			// It may be about a side of the object, such as its backups.
			in.unread = c.explain()
			continue
		case t == off && !in.mayPause:
			t = max(lacking, toneOfProse(c.message))
		case t == neutral && c.part == "" && c.isTrue():
			in.unclear = cmp.Or(in.unclear, "its condition "+c.kind+" is True")
		}
		if t == good && c.kind == "Ready" && in.report.isOld(c.generation) {
			in.stale = c.generation
		}
		final := t == bad && c.part == "" && hasGivenUp(c)
		in.findings = append(in.findings, finding{tone: t, message: c.explain(), final: final, generation: c.generation})
	}
}

func hasEnded(conditions []condition) bool {
	return slices.ContainsFunc(conditions, func(c condition) bool {
		return c.isTrue() && slices.Contains([]string{"Complete", "Completed", "Succeeded", "Successful", "Finished"}, c.kind)
	})
}

func hasGivenUp(c condition) bool {
	if c.isTrue() {
		return c.kind == "Failed" || c.kind == "Stalled" || slices.Contains(wordsOf(c.kind), "terminal")
	}
	return c.kind == "Succeeded" && c.status == "False"
}

// toneOfCondition weighs a condition's type, status and reason. vouched is true if a condition beside it sums up well.
func toneOfCondition(c condition, vouched bool) tone {
	meaning, reason := toneOfType(c.kind), toneOf(c.reason)
	switch {
	case c.status != "True" && c.status != "False" && c.status != "Unknown":
		return cmp.Or(toneOf(c.status), meaning)
	case c.isTrue() && meaning == busy && reason == good:
		return good // a Deployment's Progressing stays true, with the reason NewReplicaSetAvailable
	case c.isTrue() && meaning == lacking:
		return max(lacking, cause(c))
	case c.isTrue() && c.kind == "Running" && reason == good && c.reason == "Running" && toneOfProse(c.message) == busy:
		return busy // what runs is the controller's own work
	case c.isTrue():
		return meaning
	case c.status == "False" && reason == bad && (meaning == busy || meaning == neutral && !vouched):
		return bad
	case c.status == "False" && meaning == bad:
		return good
	case meaning != good, vouched && c.severity == "Info":
		return neutral
	}
	why := cause(c)
	switch isDetail := vouched && !slices.Contains(summaryTypes, c.kind); {
	case isDetail && reason < lacking:
		return neutral // such as a feature that is not in use
	case why == off && slices.Contains(summaryTypes, c.kind):
		return off
	case why == off:
		return neutral
	case c.status == "Unknown" && why != busy:
		return lacking
	}
	return max(lacking, why)
}

// cause is the tone of a condition's reason, or of its message if the reason says too little.
func cause(c condition) tone {
	reason := toneOf(c.reason)
	if opening, _, _ := strings.Cut(c.message, " "); toneOfProse(opening) == bad {
		return bad // the reason may name the step that has failed
	}
	if prose := toneOfProse(c.message); reason < busy && reason != off && prose >= busy {
		return prose
	}
	return reason
}

// readFields reads the phases, flags and errors of the status, or of a part of it.
func (in *reading) readFields(holder map[string]any, part string) {
	for _, name := range slices.Sorted(maps.Keys(holder)) {
		value := holder[name]
		switch {
		case otherTimeField.MatchString(name):
		case phaseField.MatchString(name):
			in.readPhase(holder, part, name)
		case name == "healthy" && truthOf(value) == "False":
			in.note(bad, join(part, "healthy is false", explanationIn(holder)))
		case readyField.MatchString(name) && truthOf(value) == "True" && part == "":
			in.note(good, "")
			in.vouched = true
		case readyField.MatchString(name) && truthOf(value) == "False":
			why := explanationIn(holder)
			in.note(max(lacking, toneOfProse(why)), join(part, name+" is false", why))
		case errorField.MatchString(name) && !isBlank(value):
			if why := errorText(value); why != "" {
				in.note(bad, join(part, why))
			}
		default:
			in.readCount(holder, part, name)
		}
	}
}

func (in *reading) readPhase(holder map[string]any, part, name string) {
	phase, isText := holder[name].(string)
	if number, isNumber := holder[name].(int64); isNumber {
		phase = fmt.Sprint(number)
	} else if !isText {
		return
	}
	t := toneOf(phase)
	isWhole := part == "" && slices.Contains(wholePhases, name)
	switch {
	case t == neutral && isWhole:
		in.unread = join(fmt.Sprintf("%s is %q", name, phase), explanationIn(holder))
		return
	case t == neutral && part == "" && phase != "":
		in.unclear = fmt.Sprintf("%s is %q", name, phase)
		return
	case t == good && part != "", t == off && !isWhole:
		return
	case in.isRun && isWhole && earlyPhase.MatchString(phase):
		t = busy
	case t == off && !in.mayPause:
		t = max(lacking, toneOfProse(explanationIn(holder)))
	case t == good && isWhole:
		in.vouched = true
	}
	in.findings = append(in.findings, finding{
		tone:    t,
		message: join(part, name+" is "+phase, explanationIn(holder)),
		final:   isWhole && strings.EqualFold(phase, "failed"),
	})
}

// explanationIn returns the reason that stands beside a phase.
func explanationIn(holder map[string]any) string {
	for _, name := range []string{"message", "errorMessage", "errorDescription", "failureMessage", "error", "statusMessage", "phaseReason", "reason", "description"} {
		if why := errorText(holder[name]); why != "" {
			return why
		}
	}
	return ""
}

// errorText reads an error that is text, has a message, or is the first of a list.
func errorText(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return explanationIn(value)
	case []any:
		if len(value) > 0 {
			return errorText(value[0])
		}
	}
	return text(value)
}

// readParts reads what a status says of the object's listeners, parents and components.
func (in *reading) readParts(holder map[string]any, path string, depth int) {
	if depth > maxDepth {
		return
	}
	read := func(part map[string]any, name string) {
		in.readConditions(conditionsIn(part, name))
		in.readFields(part, name)
		in.readOmittedCount(part, name)
		in.readParts(part, name+".", depth+1)
	}
	for _, name := range slices.Sorted(maps.Keys(holder)) {
		if name == "conditions" || otherTimeField.MatchString(name) && !latestWorkField.MatchString(name) {
			continue
		}
		if part, ok := holder[name].(map[string]any); ok {
			read(part, path+name)
		}
		for _, item := range mappings(holder, name) {
			read(item, path+partName(name, item))
		}
	}
}
