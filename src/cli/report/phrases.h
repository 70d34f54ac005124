/* Phrases that the formats share, not yet escaped. */
#ifndef IDXADVISE_CLI_REPORT_PHRASES_H
#define IDXADVISE_CLI_REPORT_PHRASES_H

#include "cli/report/document.h"

extern char *report_summary(const Report *report);
extern char *report_index(Row advice);
extern char *report_usage(Row statement);
extern char *report_proof(Row statement);

#endif
