/* "report": chooses the format, prints the text one, and holds the phrases that all share. */
#include "cli/client.h"

#include "cli/files.h"
#include "cli/report.h"
#include "cli/text.h"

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

/* NULL if no proof was tried. */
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

static void
put_proof(StringInfo text, const char *opening, Row statement)
{
	if (report_proof(statement) != NULL)
		appendStringInfo(text, "\n%s%s\n   => %s\n", opening,
						 indented(text_of(statement, "query"), "   "),
						 visible(report_proof(statement)));
}

static void
put_proofs(StringInfo text, const Report *report)
{
	foreach_row (advice, report->advice)
	{
		appendStringInfo(text, "\nProof of index %s, on %s, of %s:\n", text_of(advice, "rank"),
						 visible(report_index(advice)), text_of(advice, "size"));
		foreach_statement (statement, report->statements, advice)
			put_proof(text, "", statement);
		foreach_statement (statement, report->slowed, advice)
			put_proof(text, "   It slowed this statement:\n", statement);
	}
}

static void
put_drops(StringInfo text, const Drops *drops)
{
	if (drops_heading(drops) == NULL)
		return;
	appendStringInfo(text, "\n%s:\n", drops_heading(drops));
	foreach_row (remark, drops->remarks)
		appendStringInfo(text, "\n%s: %s.\n", text_of(remark, "label"),
						 visible(text_of(remark, "text")));
	foreach_row (drop, drops->rows)
		appendStringInfo(
			text, "\n%s, %s: %s\n   %s;\n%s\n", visible(text_of(drop, "index_name")),
			text_of(drop, "size"), visible(drop_reason(drop)), visible(text_of(drop, "ddl")),
			indented(psprintf("To bring it back: %s;", text_of(drop, "restore")), "   -- "));
}

static char *
report_text(const Cluster *cluster, const Options *options)
{
	Server *server = cluster->primary;
	Report report = options->prove ? report_collect(cluster, options)
								   : (Report){.drops = drops_collect(cluster)};
	StringInfoData text;

	/* Names are then qualified just as psql would show them. */
	server->roles_search_path = true;
	initStringInfo(&text);
	foreach_row (line, query(server, "SELECT line FROM " EXT "idx_advice_report" LIMITS " line",
							 options->max_indexes, options->max_size))
		appendStringInfo(&text, "%s\n", visible(text_of(line, "line")));
	if (options->prove)
		put_proofs(&text, &report);
	put_drops(&text, &report.drops);
	return text.data;
}

static char *
report_document(const Cluster *cluster, const Options *options)
{
	Report report = report_collect(cluster, options);

	if (options->format == FORMAT_JSON)
		return json_without_controls(report.json);
	return options->format == FORMAT_HTML ? report_html(&report) : report_markdown(&report);
}

int
report_run(const Options *options)
{
	Cluster cluster = cluster_gather(options);

	write_result(options->output, options->format == FORMAT_TEXT
									  ? report_text(&cluster, options)
									  : report_document(&cluster, options));
	return EXIT_SUCCESS;
}
