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

static const char *const traffic_columns[] = {"pages_before", "pages_after", "ms_before",
											  "ms_after"};

static char *
statement_block(Row row, const char *column)
{
	return as_markdown_block(psprintf("%s;", text_of(row, column)));
}

static void
put_rows(StringInfo page, const PGresult *rows)
{
	foreach_row (row, rows)
		appendStringInfo(
			page, "| %s | %s | %s%s%s | %s%s | %s%s | %s | %s |\n", text_of(row, "label"),
			as_markdown(text_of(row, "advice_id")), as_markdown(text_of(row, "heading")),
			is_true(row, "ready") ? "" : " **not ready**", is_true(row, "is_new") ? " **new**" : "",
			report_about(has(row, "index_bytes") || !has(row, "size")), text_of(row, "size"),
			report_about(is_true(row, "proved") || !has(row, "pages_saved")),
			report_figure(row, "pages_saved"), text_of(row, "running_size"),
			as_markdown(report_gain(row)));
}

static void
put_overview(StringInfo page, const Report *report)
{
	appendStringInfoString(
		page, "\n| | Id | Advice | Size | Pages saved | Running size | Running gain |\n"
			  "|--:|---|---|--:|--:|--:|--:|\n");
	put_rows(page, report->advice);
	put_rows(page, report->remedies);
	appendStringInfoString(page, "\n" TABLE_NOTE " \"About\" marks an estimate.\n");
}

/* Leaves the item out if the column is empty. */
static void
put_item(StringInfo page, const char *label, Row row, const char *column,
		 char *(*escape)(const char *) )
{
	if (has(row, column))
		appendStringInfo(page, "- **%s:** %s\n", label, escape(text_of(row, column)));
}

/* What ends the part of an index or a remedy. */
static void
put_effect(StringInfo page, const Report *report, Row advice)
{
	if (has(advice, "pages_after"))
		appendStringInfo(
			page, "- **Pages:** %s before and %s%s after, in one run of each statement\n",
			figure_text(number_of(advice, "pages_before")), report_about(is_true(advice, "proved")),
			figure_text(number_of(advice, "pages_after")));
	put_item(page, "Proof", advice, "proof_summary", as_markdown);
	foreach_statement (statement, report->statements, advice)
	{
		const char *proof = report_proof(statement);

		appendStringInfo(page, "\n%s\n\n%s", report_usage(statement),
						 as_markdown_block(text_of(statement, "excerpt")));
		if (proof != NULL)
			appendStringInfo(page, "\nProof: %s\n", as_markdown(proof));
	}
	foreach_statement (statement, report->slowed, advice)
		appendStringInfo(page, "\n**It harmed this statement:**\n\n%s\nProof: %s\n",
						 as_markdown_block(text_of(statement, "excerpt")),
						 as_markdown(report_proof(statement)));
}

static void
put_advice(StringInfo page, const Report *report, Row advice)
{
	appendStringInfo(page, "\n### %s. %s\n\n%s\n", text_of(advice, "rank"),
					 as_markdown_code(text_of(advice, "heading")), statement_block(advice, "ddl"));
	put_item(page, "Waste", advice, "reason", as_markdown);
	if (!is_true(advice, "proved"))
		appendStringInfo(page, "- **Gain:** about %s ms over the calls so far\n",
						 figure_text(number_of(advice, "est_saved_ms")));
	if (has(advice, "pages_saved"))
		appendStringInfo(page,
						 "- **Own gain:** about %s beyond what the other advised indexes save\n",
						 counted(number_of(advice, "pages_saved"), "page", "pages"));
	put_item(page, "Needs", advice, "needed", as_markdown_code);
	put_item(page, "Replaces", advice, "replaced", as_markdown_code);
	put_item(page, is_true(advice, "ready") ? "Caveat" : "Not ready", advice, "caveat",
			 as_markdown);
	put_effect(page, report, advice);
}

static void
put_remedy(StringInfo page, const Report *report, Row remedy)
{
	appendStringInfo(page, "\n### %s. %s\n\n", text_of(remedy, "label"),
					 as_markdown_code(text_of(remedy, "heading")));
	if (has(remedy, "script"))
		appendStringInfo(page, "%s\n", statement_block(remedy, "script"));
	if (has(remedy, "condition_before"))
		appendStringInfo(page, "%s:\n\n%s\n", has(remedy, "condition_after") ? "Change" : "Look at",
						 as_markdown_block(text_of(remedy, "condition_before")));
	if (has(remedy, "condition_after"))
		appendStringInfo(page, "To:\n\n%s\n",
						 as_markdown_block(text_of(remedy, "condition_after")));
	put_item(page, "Cause", remedy, "reason", as_markdown);
	if (is_true(remedy, "blocks"))
		appendStringInfoString(page, "- **Caveat:** it blocks the table while it runs\n");
	put_effect(page, report, remedy);
}

static void
put_outcome(StringInfo page, const Report *report, Row outcome)
{
	appendStringInfo(page, "\nIndex %s: %s.\n\n", as_markdown_code(text_of(outcome, "index_name")),
					 as_markdown(text_of(outcome, "summary")));
	if (strcmp(text_of(outcome, "index_state"), "vanished") == 0)
		appendStringInfo(page, "%s\n", statement_block(outcome, "ddl"));
	appendStringInfoString(page,
						   "| Statement | Calls | Pages before | After | ms before | After |\n"
						   "|---|---|--:|--:|--:|--:|\n");
	foreach_statement (statement, report->statements, outcome)
	{
		appendStringInfo(
			page, "| %s | %s |",
			as_markdown(replaced(replaced(visible_lines(text_of(statement, "excerpt")), "\n", " "),
								 "\t", " ")),
			as_markdown(report_traffic(statement)));
		for (size_t i = 0; i < lengthof(traffic_columns); i++)
			appendStringInfo(page, " %s |", report_figure(statement, traffic_columns[i]));
		appendStringInfoChar(page, '\n');
	}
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
put_unadvised(StringInfo page, const Report *report, bool solved, const char *heading)
{
	if (count_unadvised(report, solved) > 0)
		appendStringInfo(page, "\n### %s\n", heading);
	foreach_row (statement, report->unadvised)
		if (is_true(statement, "solved") == solved)
			appendStringInfo(page, "\n%s: %s\n\n%s",
							 as_markdown_code(text_of(statement, "verdict")),
							 as_markdown(text_of(statement, "detail")),
							 as_markdown_block(text_of(statement, "excerpt")));
}

static void
put_database(StringInfo page, const Report *report)
{
	Words summary = report_summary(report);

	appendStringInfo(page, "## Index advice for %s\n\n",
					 as_markdown_code(text_of((Row){report->header}, "database")));
	for (int i = 0; i < summary.count; i++)
		appendStringInfo(page, "- %s\n", as_markdown(summary.items[i]));
	if (has_table(report))
		put_overview(page, report);
	foreach_row (advice, report->advice)
		put_advice(page, report, advice);
	foreach_row (remedy, report->remedies)
		put_remedy(page, report, remedy);
	if (PQntuples(report->outcomes) > 0)
		appendStringInfoString(page,
							   "\n### Indexes built, and what came of them\n\nPages and times "
							   "are those of one call, in real traffic.\n");
	foreach_row (outcome, report->outcomes)
		put_outcome(page, report, outcome);
	if (drops_heading(&report->drops) != NULL)
		put_drops(page, report);
	put_unadvised(page, report, false, "Statements without advice");
	put_unadvised(page, report, true, "Statements that have an index now");
}

char *
report_markdown(const Report *reports, int count)
{
	StringInfoData page;

	initStringInfo(&page);
	for (int i = 0; i < count; i++)
	{
		appendStringInfoString(&page, i > 0 ? "\n" : "");
		put_database(&page, &reports[i]);
	}
	return page.data;
}
