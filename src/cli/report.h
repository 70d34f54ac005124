/* A report: one JSON document, and the rows of it that the formats for people lay out. */
#ifndef IDXADVISE_CLI_REPORT_H
#define IDXADVISE_CLI_REPORT_H

#include "cli/report_drops.h"

/* The columns are the document's keys; see report_data.c. */
typedef struct Report
{
	const char *json;
	Row header;
	PGresult *advice;
	PGresult *statements; /* of all the advice: "rank" says of which */
	PGresult *slowed;     /* likewise, the statements that a proof found slower */
	Drops drops;
	PGresult *unadvised;
} Report;

#define foreach_statement(statement, rows, advice)                                                 \
	foreach_row (statement, rows)                                                                  \
		if (number_of(statement, "rank") == number_of(advice, "rank"))

extern Report report_collect(const Cluster *cluster, const Options *options);

/* Phrases that the formats share, not yet escaped. */
extern char *report_summary(const Report *report);
extern char *report_index(Row advice);
extern char *report_usage(Row statement);
extern char *report_proof(Row statement);

extern char *report_markdown(const Report *report);
extern char *report_html(const Report *report);

#endif
