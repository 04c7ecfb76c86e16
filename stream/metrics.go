package stream

import (
	"maps"
	"net/http"
	"strconv"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/photoz/photoz/schema"
	"github.com/photoz/photoz/stream/internal/kafka"
)

// Metrics holds the figures and the health of one Serve or Export.
type Metrics struct {
	registry                   *prometheus.Registry
	rows, replays, dead, files prometheus.Counter
	latency                    prometheus.Histogram
	lag                        *prometheus.GaugeVec
	flags                      map[schema.Flags]prometheus.Counter
	bandRows                   *prometheus.CounterVec
	drift                      *prometheus.GaugeVec

	mutex         sync.Mutex
	reading       *kafka.Client // nil unless partitions are being read
	handled, ends kafka.Offsets
}

// NewMetrics returns metrics that are all zero.
func NewMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	with := promauto.With(registry)
	counter := func(name, help string) prometheus.Counter {
		return with.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	m := &Metrics{
		registry: registry,
		rows:     counter("photoz_rows_total", "Rows written."),
		replays:  counter("photoz_replayed_rows_total", "Rows that export dropped because it already had them."),
		dead:     counter("photoz_dead_letters_total", "Bad messages sent to the dead-letter topic."),
		files:    counter("photoz_files_total", "Files that export has finished."),
		latency: with.NewHistogram(prometheus.HistogramOpts{
			Name: "photoz_latency_seconds", Help: "Time from the fetch of a block of rows until it is written.",
			Buckets: prometheus.ExponentialBuckets(0.00078125, 2, 15),
		}),
		lag: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "photoz_lag_messages", Help: "Offsets not yet handled, in each partition that this process reads.",
		}, []string{"partition"}),
		bandRows: with.NewCounterVec(prometheus.CounterOpts{
			Name: "photoz_band_drift_rows_total", Help: "Rows that count towards a band's drift.",
		}, []string{"band"}),
		drift: with.NewGaugeVec(prometheus.GaugeOpts{
			Name: "photoz_band_drift_mag_sum", Help: "Sum over those rows of the band's offset from the templates or the training set, in magnitudes.",
		}, []string{"band", "reference"}),
		flags: map[schema.Flags]prometheus.Counter{},
	}
	flagged := with.NewCounterVec(prometheus.CounterOpts{Name: "photoz_flagged_rows_total", Help: "Rows with each flag."}, []string{"flag"})
	for name, flag := range schema.FlagNames() {
		m.flags[flag] = flagged.WithLabelValues(name)
	}
	return m
}

// Handler serves /metrics; /healthz, which succeeds while the process lives;
// and /readyz, which succeeds while it reads its topic and Kafka answers.
func (m *Metrics) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("ok\n")) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !m.ready() {
			http.Error(w, "not reading from Kafka", http.StatusServiceUnavailable)
			return
		}
		_, _ = w.Write([]byte("ok\n"))
	})
	return mux
}

func (m *Metrics) ready() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.reading != nil && !m.reading.Failing()
}

func (m *Metrics) count(counts schema.Counts) {
	for bit, rows := range counts.Flags {
		if counter := m.flags[1<<bit]; counter != nil {
			counter.Add(float64(rows))
		}
	}
	for _, band := range counts.Bands {
		m.bandRows.WithLabelValues(band.Band).Add(float64(band.N))
		m.drift.WithLabelValues(band.Band, "templates").Add(band.Template)
		m.drift.WithLabelValues(band.Band, "training").Add(band.Training)
	}
}

func (m *Metrics) start(c *kafka.Client, from kafka.Offsets) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.reading, m.handled = c, maps.Clone(from)
	m.lag.Reset()
}

func (m *Metrics) stop() {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.reading = nil
}

func (m *Metrics) setHandled(partition int32, next int64) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.handled[partition] = next
	m.showLag(partition)
}

func (m *Metrics) setEnds(ends kafka.Offsets) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	m.ends = ends
	for partition := range m.handled {
		m.showLag(partition)
	}
}

func (m *Metrics) showLag(partition int32) {
	m.lag.WithLabelValues(strconv.Itoa(int(partition))).Set(float64(max(m.ends[partition]-m.handled[partition], 0)))
}
