/* Phrases that the formats share, not yet escaped. */
#ifndef IDXADVISE_CLI_REPORT_PHRASES_H
#define IDXADVISE_CLI_REPORT_PHRASES_H

#include "cli/report/document.h"

#define TABLE_NOTE                                                                                 \
	"Pages saved are over the recorded calls, once the other indexes exist. The running totals "   \
	"are of building the indexes down to that row, and leave out remedies (R)."

extern Words report_summary(const Report *report);
extern const char *report_about(bool measured);
extern const char *report_figure(Row row, const char *column);
extern const char *report_gain(Row advice);
extern bool has_table(const Report *report);
extern char *report_traffic(Row statement);
extern int count_unadvised(const Report *report, bool solved);
extern char *report_usage(Row statement);
extern char *report_proof(Row statement);

#endif
