/*
 * The report as Markdown, for a pull request.
 *
 * Text from the database is either escaped or fenced as code, so that it can neither break a
 * table nor mention anyone.
 */
#include "cli/client.h"

#include "cli/common/text.h"
#include "cli/report/markdown.h"
#include "cli/report/phrases.h"

static char *
statement_block(Row row, const char *column)
{
	return as_markdown_block(psprintf("%s;", text_of(row, column)));
}

static void
put_overview(StringInfo page, const Report *report)
{
	appendStringInfoString(page, "\n| | Index | Calls | Pages before | Pages after | Size |\n"
								 "|--:|---|--:|--:|--:|--:|\n");
	foreach_row (advice, report->advice)
		appendStringInfo(
			page, "| %s | %s%s | %s | %s | %s%s | %s%s |\n", text_of(advice, "rank"),
			as_markdown(report_index(advice)), is_true(advice, "ready") ? "" : " **not ready**",
			grouped(number_of(advice, "calls")), grouped(number_of(advice, "pages_before")),
			is_true(advice, "proved") ? "" : "about ", grouped(number_of(advice, "pages_after")),
			has(advice, "index_bytes") ? "" : "about ", text_of(advice, "size"));
	appendStringInfoString(page, "\nPages are those of one run of each statement that the index "
								 "serves. \"About\" marks an estimate; the rest was measured.\n");
}

static void
put_advice(StringInfo page, const Report *report, Row advice)
{
	appendStringInfo(page, "\n### %s. %s\n\n%s\n- **Waste:** %s\n", text_of(advice, "rank"),
					 as_markdown_code(report_index(advice)), statement_block(advice, "ddl"),
					 as_markdown(text_of(advice, "reason")));
	appendStringInfo(page, "- **Gain:** about %s ms over the calls so far\n",
					 grouped(number_of(advice, "est_saved_ms")));
	if (has(advice, "est_own_pages"))
		appendStringInfo(
			page, "- **Own gain:** about %s in those calls, once any other advised indexes exist\n",
			counted(number_of(advice, "est_own_pages"), "page", "pages"));
	if (has(advice, "needed"))
		appendStringInfo(page, "- **Needs:** %s\n", as_markdown_code(text_of(advice, "needed")));
	if (has(advice, "replaced"))
		appendStringInfo(page, "- **Replaces:** %s\n",
						 as_markdown_code(text_of(advice, "replaced")));
	if (has(advice, "caveat"))
		appendStringInfo(page, "- **%s:** %s\n", is_true(advice, "ready") ? "Caveat" : "Not ready",
						 as_markdown(text_of(advice, "caveat")));
	foreach_statement (statement, report->statements, advice)
	{
		const char *proof = report_proof(statement);

		appendStringInfo(page, "\nServes this statement (%s):\n\n%s", report_usage(statement),
						 as_markdown_block(text_of(statement, "query")));
		if (proof != NULL)
			appendStringInfo(page, "\nProof: %s\n", as_markdown(proof));
	}
	foreach_statement (statement, report->slowed, advice)
		appendStringInfo(page, "\n**It slowed this statement:**\n\n%s\nProof: %s\n",
						 as_markdown_block(text_of(statement, "query")),
						 as_markdown(report_proof(statement)));
}

static void
put_drops(StringInfo page, const Report *report)
{
	appendStringInfo(page, "\n### %s\n", drops_heading(&report->drops));
	foreach_row (remark, report->drops.remarks)
		appendStringInfo(page, "\n**%s:** %s.\n", text_of(remark, "label"),
						 as_markdown(text_of(remark, "text")));
	foreach_row (drop, report->drops.rows)
		appendStringInfo(page, "\nIndex %s, %s: %s\n\n%s",
						 as_markdown_code(text_of(drop, "index_name")), text_of(drop, "size"),
						 as_markdown(drop_reason(drop)),
						 as_markdown_block(psprintf(
							 "%s;\n-- To bring it back: %s;", visible(text_of(drop, "ddl")),
							 replaced(text_of(drop, "restore"), "\n", "\n-- "))));
}

static void
put_unadvised(StringInfo page, const Report *report)
{
	appendStringInfoString(page, "\n### Statements without advice\n");
	foreach_row (statement, report->unadvised)
		appendStringInfo(page, "\n%s: %s\n\n%s", as_markdown_code(text_of(statement, "verdict")),
						 as_markdown(text_of(statement, "detail")),
						 as_markdown_block(text_of(statement, "query")));
}

char *
report_markdown(const Report *report)
{
	StringInfoData page;

	initStringInfo(&page);
	appendStringInfo(&page, "## Index advice for %s\n\n%s\n",
					 as_markdown_code(text_of(report->header, "database")), report_summary(report));

	/* Release 1.0 gives no figures for the table. */
	if (PQntuples(report->advice) > 0 && has((Row){report->advice}, "pages_before"))
		put_overview(&page, report);
	foreach_row (advice, report->advice)
		put_advice(&page, report, advice);
	if (drops_heading(&report->drops) != NULL)
		put_drops(&page, report);
	if (PQntuples(report->unadvised) > 0)
		put_unadvised(&page, report);
	return page.data;
}
