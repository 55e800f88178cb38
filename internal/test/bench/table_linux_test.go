package bench

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
)

var (
	binary  = flag.String("trimtab", "../../../bin/trimtab", "the program to measure")
	rounds  = flag.Int("rounds", 3, "how often each first sync is measured")
	samples = flag.Int("samples", 7, "how often each small change is measured")
	idleFor = flag.Duration("idle", time.Minute, "how long an idle daemon is watched")
	commits = flag.Int("commits", 2000, "how many successive commits a daemon is given")
)

var table strings.Builder

// row adds a line to the table that is printed at the end. A target that is missed fails nothing.
func row(what, measured, target string, met bool) {
	line := fmt.Sprintf("| %s | %s | %s | %s |\n", what, measured, target, map[bool]string{true: "yes", false: "**no**"}[met])
	if target == "" {
		line = fmt.Sprintf("| %s | %s | | |\n", what, measured)
	}
	table.WriteString(line)
	fmt.Fprint(os.Stderr, line)
}

// ratio adds a row whose target is a multiple of another time.
func ratio(what string, measured time.Duration, most float64, of string, base time.Duration) {
	times := float64(measured) / float64(base)
	row(what, fmt.Sprintf("%s, %.2f × %s", short(measured), times, of), fmt.Sprintf("≤ %g ×", most), times <= most)
}

func short(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.0f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}

func median[T cmp.Ordered](values []T) T { return slices.Sorted(slices.Values(values))[len(values)/2] }

func timed(do func()) time.Duration {
	started := time.Now()
	do()
	return time.Since(started)
}

func TestMain(m *testing.M) {
	klog.SetLogger(logr.Discard())
	code := m.Run()
	switch pattern := flag.Lookup("test.bench").Value.String(); {
	case table.Len() > 0:
		fmt.Print("\n| | Measured | Target | Met |\n|---|---|---|---|\n", table.String())
	case code == 0 && pattern != "":
		fmt.Fprintf(os.Stderr, "no benchmark matches %q; docs/performance.md has their names\n", pattern)
		os.Exit(1)
	}
}
