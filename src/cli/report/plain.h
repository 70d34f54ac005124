/* The report as text for a terminal. */
#ifndef IDXADVISE_CLI_REPORT_PLAIN_H
#define IDXADVISE_CLI_REPORT_PLAIN_H

#include "cli/report/document.h"

extern char *report_plain(const Report *reports, int count);

#endif
