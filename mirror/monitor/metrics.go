package monitor

import (
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/datamirror/datamirror/mirror/config"
)

// writeMetrics replaces the textfile that Prometheus's node exporter reads.
func writeMetrics(cfg *config.Config, status *Status, run Run) error {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		// The label tells apart the mirrors of one machine.
		options := prometheus.GaugeOpts{Name: "datamirror_" + name, Help: help, ConstLabels: prometheus.Labels{"repository": strings.ToValidUTF8(cfg.Repository, "?")}}
		vector := prometheus.NewGaugeVec(options, labels)
		registry.MustRegister(vector)
		return vector
	}
	set := func(name, help string, value float64) { gauge(name, help).WithLabelValues().Set(value) }
	set("last_run_timestamp_seconds", "When the last sync started.", seconds(&run.Started))
	set("last_run_exit_code", "The exit code of the last sync.", float64(run.Exit))
	set("last_run_duration_seconds", "How long the last sync took.", run.Seconds)
	set("last_run_downloaded_bytes", "How much the last sync downloaded.", float64(run.Bytes))
	set("repository_size_bytes", "The size of the git folder.", float64(status.Bytes))
	if status.Push != nil {
		set("push_behind_commits", "Commits that the push remote lacks.", float64(status.Push.Commits))
	}
	success := gauge("last_success_timestamp_seconds", "When a sync last got an answer about all of the dataset.", "dataset")
	change := gauge("last_change_timestamp_seconds", "When a sync last committed a delivery of the dataset.", "dataset")
	pending := gauge("pending_paths", "Paths of the dataset that are left to retry.", "dataset")
	late := gauge("late", "1 if the dataset is later than its expectation allows.", "dataset")
	for _, d := range status.Datasets {
		name := strings.ToValidUTF8(d.Name, "?")
		success.WithLabelValues(name).Set(seconds(d.LastSuccess))
		change.WithLabelValues(name).Set(seconds(d.LastChange))
		pending.WithLabelValues(name).Set(float64(len(d.Pending)))
		if isLate := late.WithLabelValues(name); d.Late {
			isLate.Set(1)
		}
	}
	return prometheus.WriteToTextfile(cfg.Metrics.Textfile, registry)
}

func seconds(t *time.Time) float64 {
	if t == nil {
		return 0
	}
	return float64(t.Unix())
}
