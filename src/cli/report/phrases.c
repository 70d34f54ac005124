/* Phrases that the formats share.  Each format escapes them in its own way. */
#include "cli/client.h"

#include "cli/common/text.h"
#include "cli/report/phrases.h"

char *
report_summary(const Report *report)
{
	int advised = PQntuples(report->advice);
	int drops = PQntuples(report->drops.rows);
	int unadvised = PQntuples(report->unadvised);

	if (advised + drops + unadvised == 0)
		return pg_strdup("No index to build: no wasteful statement has been recorded.");
	return psprintf("%s to build%s%s.", advised ? counted(advised, "index", "indexes") : "No index",
					drops ? psprintf(", %s to drop", grouped(drops)) : "",
					unadvised
						? psprintf(", and %s without advice",
								   counted(unadvised, "wasteful statement", "wasteful statements"))
						: "");
}

char *
report_index(Row advice)
{
	return psprintf("%s (%s)", text_of(advice, "table_name"), text_of(advice, "index_columns"));
}

char *
report_usage(Row statement)
{
	return psprintf("%s, %s ms in all", counted(number_of(statement, "calls"), "call", "calls"),
					grouped(number_of(statement, "total_ms")));
}

/* Returns NULL if no proof was tried. */
char *
report_proof(Row statement)
{
	if (!has(statement, "status"))
		return NULL;
	if (!has(statement, "pages_after"))
		return psprintf("%s: %s", text_of(statement, "status"), text_of(statement, "detail"));
	return psprintf("%s; %s pages and %s ms before, %s and %s ms after%s",
					text_of(statement, "status"), grouped(number_of(statement, "pages_before")),
					grouped(number_of(statement, "ms_before")),
					counted(number_of(statement, "pages_after"), "page", "pages"),
					grouped(number_of(statement, "ms_after")),
					is_true(statement, "index_used") ? "" : "; the planner did not pick the index");
}
