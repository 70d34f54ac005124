/* The report as text for a terminal: the server's lines, then any proofs, then the drops. */
#include "cli/client.h"

#include "cli/common/text.h"
#include "cli/report/phrases.h"
#include "cli/report/plain.h"

static void
put_proof(StringInfo text, const char *opening, Row statement)
{
	if (report_proof(statement) != NULL)
		appendStringInfo(text, "\n%s%s\n   => %s\n", opening,
						 indented(text_of(statement, "excerpt"), "   "),
						 visible(report_proof(statement)));
}

static bool
was_replayed(const Report *report, Row advice)
{
	foreach_statement (statement, report->statements, advice)
		if (has(statement, "status"))
			return true;
	return false;
}

static void
put_proofs(StringInfo text, const Report *report, const PGresult *rows)
{
	foreach_row (advice, rows)
	{
		if (!was_replayed(report, advice))
			continue;
		appendStringInfo(text, "\nProof of %s. %s:\n", text_of(advice, "label"),
						 visible(text_of(advice, "heading")));
		foreach_statement (statement, report->statements, advice)
			if (strcmp(text_of(statement, "status"), "slower") != 0) /* those follow */
				put_proof(text, "", statement);
		foreach_statement (statement, report->slowed, advice)
			put_proof(text, "   It harmed this statement:\n", statement);
	}
}

static void
put_drops(StringInfo text, const Drops *drops)
{
	if (drops_heading(drops) == NULL)
		return;
	appendStringInfo(text, "\n%s%c\n", drops_heading(drops),
					 PQntuples(drops->rows) > 0 ? ':' : '.');
	foreach_row (remark, drops->remarks)
		appendStringInfo(text, "\n%s: %s.\n", text_of(remark, "label"),
						 visible(text_of(remark, "text")));
	foreach_row (drop, drops->rows)
		appendStringInfo(
			text, "\n%s, %s: %s\n   %s;\n%s\n", visible(text_of(drop, "index_name")),
			text_of(drop, "size"), visible(drop_reason(drop)), visible(text_of(drop, "ddl")),
			indented(psprintf("To bring it back: %s;", text_of(drop, "restore")), "   -- "));
}

char *
report_plain(const Report *reports, int count)
{
	StringInfoData text;

	initStringInfo(&text);
	for (const Report *report = reports; report < reports + count; report++)
	{
		appendStringInfoString(&text, report > reports ? "\n\n" : "");
		foreach_row (line, report->lines)
			appendStringInfo(&text, "%s\n", visible(text_of(line, "line")));
		put_proofs(&text, report, report->advice);
		put_proofs(&text, report, report->remedies);
		put_drops(&text, &report->drops);
	}
	return text.data;
}
