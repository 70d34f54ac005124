/* Phrases that the formats share.  Each format escapes them in its own way. */
#include "cli/client.h"

#include "cli/common/text.h"
#include "cli/report/phrases.h"

/* The server's sentences, and one on the drops. */
Words
report_summary(const Report *report)
{
	int drops = PQntuples(report->drops.rows);
	Words sentences = {0};

	foreach_row (line, report->summary)
		words_add(&sentences, text_of(line, "sentence"));
	if (drops > 0)
		words_add(&sentences, psprintf("%s can be dropped.", counted(drops, "index", "indexes")));
	return sentences;
}

/* Marks an estimate. */
const char *
report_about(bool measured)
{
	return measured ? "" : "about ";
}

/* Empty if it is not known. */
const char *
report_figure(Row row, const char *column)
{
	return has(row, column) ? figure_text(number_of(row, column)) : "";
}

/* The running gain.  Without one, the verdict of any proof. */
const char *
report_gain(Row advice)
{
	return has(advice, "running_share") ? as_percent(number_of(advice, "running_share"))
										: replaced(text_of(advice, "proof_verdict"), "_", " ");
}

/* Release 1.0 gives no figures for the table. */
bool
has_table(const Report *report)
{
	return PQntuples(report->remedies) > 0 ||
		   (PQntuples(report->advice) > 0 && has((Row){report->advice}, "pages_saved"));
}

char *
report_usage(Row statement)
{
	return psprintf("Statement %s%s: %s, %s ms in all", text_of(statement, "statement_id"),
					is_true(statement, "is_new") ? " (new)" : "",
					counted(number_of(statement, "calls"), "call", "calls"),
					figure_text(number_of(statement, "total_ms")));
}

char *
report_traffic(Row statement)
{
	const char *before = counted(number_of(statement, "calls_before"), "call", "calls");

	if (!has(statement, "pages_after"))
		return psprintf("%s before, and too few since to tell", before);
	return psprintf("%s; %s before and %s after", text_of(statement, "status"), before,
					figure_text(number_of(statement, "calls_after")));
}

/* Returns how many statements without advice have got an index, or how many have not. */
int
count_unadvised(const Report *report, bool solved)
{
	int count = 0;

	foreach_row (statement, report->unadvised)
		count += is_true(statement, "solved") == solved;
	return count;
}

/* Returns NULL if no proof was tried. */
char *
report_proof(Row statement)
{
	if (!has(statement, "status"))
		return NULL;
	if (has(statement, "detail"))
		return psprintf("%s: %s", text_of(statement, "status"), text_of(statement, "detail"));
	return psprintf("%s; %s pages and %s ms before, %s and %s ms after%s",
					text_of(statement, "status"), figure_text(number_of(statement, "pages_before")),
					figure_text(number_of(statement, "ms_before")),
					counted(number_of(statement, "pages_after"), "page", "pages"),
					figure_text(number_of(statement, "ms_after")),
					is_true(statement, "index_used") || !has(statement, "index_used")
						? ""
						: "; the planner did not pick the index");
}
