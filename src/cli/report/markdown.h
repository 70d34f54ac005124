/* The report as Markdown. */
#ifndef IDXADVISE_CLI_REPORT_MARKDOWN_H
#define IDXADVISE_CLI_REPORT_MARKDOWN_H

#include "cli/report/document.h"

extern char *report_markdown(const Report *reports, int count);

#endif
