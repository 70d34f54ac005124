/* A report's part on the indexes to drop. */
#ifndef IDXADVISE_CLI_REPORT_DROPS_H
#define IDXADVISE_CLI_REPORT_DROPS_H

#include "cli/common/cluster.h"

typedef struct Drops
{
	const char *json; /* as idx_advice_drop_report() returns it */
	PGresult *rows;
	PGresult *remarks; /* to show above them: "label" and "text" */
} Drops;

extern Drops drops_collect(const Cluster *cluster);

/* Phrases that the formats share, not yet escaped. */
extern const char *drops_heading(const Drops *drops);
extern char *drop_reason(Row drop);

#endif
