package daemon

import (
	"cmp"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/trimtab-dev/trimtab/sync/event"
)

// metrics counts events as they come, and reads states when it is scraped.
type metrics struct {
	daemon   *daemon
	registry *prometheus.Registry

	took, lag                           *prometheus.HistogramVec
	repairs, sourceErrors, reportErrors *prometheus.CounterVec
	leader, configBad                   prometheus.Gauge
}

var (
	placeLabels = []string{"source", "cluster"}
	appLabels   = []string{"source", "cluster", "app"}

	appState      = prometheus.NewDesc("trimtab_app_state", "1 for each App, with its phase and health.", append(appLabels, "phase", "health"), nil)
	heldDeletions = prometheus.NewDesc("trimtab_held_deletions", "Deletions and changes that wait for approval.", appLabels, nil)
	sourceFailing = prometheus.NewDesc("trimtab_source_failing", "1 while the source cannot be read, or its Apps not be listed.", placeLabels, nil)
	reportFailing = prometheus.NewDesc("trimtab_report_failing", "1 while status cannot be committed.", placeLabels, nil)
	clusterState  = prometheus.NewDesc("trimtab_cluster_state", "1 for each cluster, with the state of its connection.", []string{"cluster", "state"}, nil)
)

func newMetrics(d *daemon) *metrics {
	m := &metrics{daemon: d, registry: prometheus.NewRegistry()}
	m.registry.MustRegister(m, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(m.registry)
	histogram := func(name, help string) *prometheus.HistogramVec {
		return auto.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.025, 2, 16)}, placeLabels)
	}
	counter := func(name, help string, labels []string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	m.took = histogram("trimtab_sync_duration_seconds", "From the start of applying a change of an App until all of it is applied.")
	m.lag = histogram("trimtab_commit_to_applied_seconds", "From a commit's time until its change of an App is applied.")
	m.repairs = counter("trimtab_drift_repairs_total", "Objects that were put back.", appLabels)
	m.sourceErrors = counter("trimtab_source_errors_total", "Different errors of a source as a whole.", placeLabels)
	m.reportErrors = counter("trimtab_report_errors_total", "Failed attempts to commit status.", placeLabels)
	m.leader = auto.NewGauge(prometheus.GaugeOpts{Name: "trimtab_leader", Help: "1 while this replica syncs its shard."})
	m.configBad = auto.NewGauge(prometheus.GaugeOpts{Name: "trimtab_config_failing", Help: "1 while the Configuration's files cannot be loaded, and an older one is in force."})
	d.board.forgotten = m.forget
	return m
}

func (m *metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}

func (m *metrics) count(at place, e event.Event) {
	switch {
	case e.Action == event.Applied:
		m.took.WithLabelValues(at.source, at.cluster).Observe(e.Took.Seconds())
		if e.Lag > 0 {
			m.lag.WithLabelValues(at.source, at.cluster).Observe(e.Lag.Seconds())
		}
	case e.Action == event.Repaired:
		m.repairs.WithLabelValues(at.source, at.cluster, e.App).Inc()
	case e.Action == event.Status && e.App != "" && e.Detail == "removed":
		m.repairs.DeleteLabelValues(at.source, at.cluster, e.App)
	case e.Action == event.Failure && e.App == "":
		m.sourceErrors.WithLabelValues(at.source, at.cluster).Inc()
	}
}

// forget drops the series of a place that this process no longer syncs.
func (m *metrics) forget(at place) {
	labels := prometheus.Labels{"source": at.source, "cluster": at.cluster}
	for _, vector := range []*prometheus.MetricVec{m.took.MetricVec, m.lag.MetricVec, m.repairs.MetricVec, m.sourceErrors.MetricVec, m.reportErrors.MetricVec} {
		vector.DeletePartialMatch(labels)
	}
}

func (m *metrics) reported(at place, err error) error {
	m.reportErrors.WithLabelValues(at.source, at.cluster).Add(oneIf(err != nil))
	return err
}

func (m *metrics) reloaded(err error) { m.configBad.Set(oneIf(err != nil)) }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// Describe implements prometheus.Collector.
func (m *metrics) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{appState, heldDeletions, sourceFailing, reportFailing, clusterState} {
		out <- desc
	}
}

// Collect implements prometheus.Collector.
func (m *metrics) Collect(out chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		// A damaged record may have any text.
		if metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, labels...); err == nil {
			out <- metric
		}
	}
	for at, state := range m.daemon.board.all() {
		m.sourceErrors.WithLabelValues(at.source, at.cluster) // a rate needs the zero
		gauge(sourceFailing, oneIf(state.Error+state.ReadError != ""), at.source, at.cluster)
		gauge(reportFailing, oneIf(state.ReportError != ""), at.source, at.cluster)
		for _, record := range state.Records {
			gauge(appState, 1, at.source, at.cluster, record.App, string(record.Status.Phase), string(record.Status.Health))
			gauge(heldDeletions, float64(len(record.Held())), at.source, at.cluster, record.App)
		}
	}
	for _, l := range cmp.Or(m.daemon.plan.Load(), &plan{}).links {
		_, state, _ := l.current()
		gauge(clusterState, 1, state.Cluster, string(state.State))
	}
}
