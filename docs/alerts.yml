# Prometheus alert rules for a mirror that is synced hourly. See operations.md.
groups:
  - name: datamirror
    rules:
      - alert: DatamirrorNotRunning
        expr: time() - datamirror_last_run_timestamp_seconds > 3 * 3600 or absent(datamirror_last_run_timestamp_seconds)
        annotations:
          summary: No sync of {{ $labels.repository }} has ended for three hours.
      - alert: DatamirrorFailing
        expr: datamirror_last_run_exit_code == 1 or datamirror_last_run_exit_code == 2
        for: 2h
        annotations:
          summary: Syncs of {{ $labels.repository }} fail, so versions may be missed.
      - alert: DatamirrorDatasetUnreadable
        expr: time() - datamirror_last_success_timestamp_seconds > 6 * 3600
        annotations:
          summary: Part of {{ $labels.dataset }} has not been readable for six hours.
      - alert: DatamirrorNeedsALook
        # A log may come up to 48 hours before its data.
        expr: datamirror_last_run_exit_code == 3
        for: 50h
        annotations:
          summary: Run datamirror status for {{ $labels.repository }}.
      - alert: DatamirrorVendorLate
        expr: datamirror_late == 1
        annotations:
          summary: The vendor has not delivered {{ $labels.dataset }} on time.
      - alert: DatamirrorBackupBehind
        expr: datamirror_push_behind_commits > 0
        for: 6h
        annotations:
          summary: The backup of {{ $labels.repository }} lacks commits.
