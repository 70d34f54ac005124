/* A report: one JSON document, and the rows of it that the formats for people lay out. */
#ifndef IDXADVISE_CLI_REPORT_DOCUMENT_H
#define IDXADVISE_CLI_REPORT_DOCUMENT_H

#include "cli/report/drops.h"

/* The columns are the document's keys; see document.c. */
typedef struct Report
{
	const char *json;
	PGresult *lines; /* of idx_advice_report(), if they were asked for */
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

extern Report report_collect(const Cluster *cluster, const Options *options, bool with_lines);

#endif
