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
						 indented(text_of(statement, "query"), "   "),
						 visible(report_proof(statement)));
}

static void
put_proofs(StringInfo text, const Report *report)
{
	foreach_row (advice, report->advice)
	{
		if (!has(advice, "index_bytes"))
			continue; /* no proof built it */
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

char *
report_plain(const Report *report)
{
	StringInfoData text;

	initStringInfo(&text);
	foreach_row (line, report->lines)
		appendStringInfo(&text, "%s\n", visible(text_of(line, "line")));
	put_proofs(&text, report);
	put_drops(&text, &report->drops);
	return text.data;
}
