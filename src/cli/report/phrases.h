/* Phrases that the formats share, not yet escaped. */
#ifndef IDXADVISE_CLI_REPORT_PHRASES_H
#define IDXADVISE_CLI_REPORT_PHRASES_H

#include "cli/report/document.h"

#define TABLE_NOTE                                                                                 \
	"Pages saved are over the recorded calls, once the other indexes exist. The running totals "   \
	"are of building the indexes down to that row."

extern Words report_summary(const Report *report);
extern const char *report_about(bool measured);
extern char *report_share(Row advice);
extern char *report_verdict(Row advice);
extern char *report_traffic(Row statement);
extern int count_unadvised(const Report *report, bool solved);
extern char *report_usage(Row statement);
extern char *report_proof(Row statement);

#endif
