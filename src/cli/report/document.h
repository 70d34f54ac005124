/* A report: one JSON document, and the rows of it that the formats for people lay out. */
#ifndef IDXADVISE_CLI_REPORT_DOCUMENT_H
#define IDXADVISE_CLI_REPORT_DOCUMENT_H

#include "cli/report/drops.h"

/* The columns are the document's keys; see document.c. */
typedef struct Report
{
	const char *json;
	PGresult *lines;  /* of idx_advice_report(), if they were asked for */
	PGresult *header; /* one row */
	PGresult *summary;
	PGresult *advice;
	PGresult *remedies;
	PGresult *outcomes;
	PGresult *statements; /* of those three: "owner" says of which */
	PGresult *slowed;     /* likewise, the statements that a proof found to be harmed */
	Drops drops;
	PGresult *unadvised;
} Report;

/* The rows of Report.statements or Report.slowed for one index, remedy or outcome. */
#define foreach_statement(statement, rows, owner)                                                  \
	foreach_row (statement, rows)                                                                  \
		if (strcmp(text_of(statement, "owner"), text_of(owner, "owner")) == 0)

extern Report report_collect(const Cluster *cluster, const Options *options, bool with_lines);

#endif
