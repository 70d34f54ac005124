/* The report as metrics for Prometheus. */
#ifndef IDXADVISE_CLI_REPORT_PROMETHEUS_H
#define IDXADVISE_CLI_REPORT_PROMETHEUS_H

#include "cli/report/document.h"

extern char *report_prometheus(const Report *reports, int count);

#endif
