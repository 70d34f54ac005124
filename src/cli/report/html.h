/* The report as one HTML page. */
#ifndef IDXADVISE_CLI_REPORT_HTML_H
#define IDXADVISE_CLI_REPORT_HTML_H

#include "cli/report/document.h"

extern char *report_html(const Report *reports, int count);

#endif
