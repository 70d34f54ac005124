/*
 * Lays the advice out as lines of text for an 80-column terminal.
 *
 * Widths are counted in display columns, not bytes, since statements and names can have wide
 * characters.  Long statements are cut short, but DDL never is.
 */
#include "report/text.h"

#include <math.h>

#include "mb/pg_wchar.h"
#include "utils/builtins.h"

#include "advise/advise.h"
#include "advise/verdicts.h"
#include "describe/deparse.h"
#include "sqltext/statement_text.h"
#include "store/evidence.h"
#include "store/visible.h"

#define WIDTH 78 /* psql adds a column on each side */
#define INDENT "   "
#define LABEL_WIDTH 11
#define STATEMENTS_SHOWN 3
#define STATEMENT_LINES 5

/* The lines so far, and the one being filled. */
typedef struct Sheet
{
	List *lines;
	StringInfoData line;
	int width;  /* of the line so far, in columns */
	int margin; /* of lines that continue it */
	int room;   /* lines that the text may still take */
} Sheet;

static void
end_line(Sheet *sheet)
{
	while (sheet->line.len > 0 && sheet->line.data[sheet->line.len - 1] == ' ')
		sheet->line.data[--sheet->line.len] = '\0';
	sheet->lines = lappend(sheet->lines, pstrdup(sheet->line.data));
	resetStringInfo(&sheet->line);
	sheet->width = 0;
}

static void
continue_line(Sheet *sheet)
{
	end_line(sheet);
	appendStringInfoSpaces(&sheet->line, sheet->margin);
	sheet->width = sheet->margin;
	sheet->room--;
}

/* Starts a text that may take "room" lines, of which the later ones are indented by "margin". */
static void
start_line(Sheet *sheet, const char *prefix, int margin, int room)
{
	appendStringInfoString(&sheet->line, prefix);
	sheet->width = (int) strlen(prefix);
	sheet->margin = margin;
	sheet->room = room;
}

static int
columns_of(Span text)
{
	int columns = 0;

	for (const char *p = text.start; p < text.end; p += pg_mblen(p))
		columns += Max(pg_dsplen(p), 1);
	return columns;
}

/* Control characters, which a terminal would obey, show as question marks. */
static void
put_word(Sheet *sheet, Span word, bool may_split)
{
	int columns = columns_of(word);

	if (sheet->width + columns > WIDTH && sheet->width > sheet->margin &&
		(!may_split || columns <= WIDTH - sheet->margin))
		continue_line(sheet);
	for (const char *p = word.start; p < word.end && sheet->room > 0; p += pg_mblen(p))
	{
		int width = pg_dsplen(p);

		if (may_split && sheet->width + Max(width, 1) > WIDTH)
			continue_line(sheet);
		if (sheet->room > 0)
			appendBinaryStringInfo(&sheet->line, width < 0 ? "?" : p, width < 0 ? 1 : pg_mblen(p));
		sheet->width += Max(width, 1);
	}
}

static void
put_space(Sheet *sheet)
{
	appendStringInfoChar(&sheet->line, ' ');
	sheet->width++;
}

/* Fills lines with the words of a text, and ends with an ellipsis if it runs out of room. */
static void
put_text(Sheet *sheet, const char *text)
{
	static const char blanks[] = " \t\r\n";

	for (text += strspn(text, blanks); *text != '\0' && sheet->room > 0;
		 text += strspn(text, blanks))
	{
		Span word = {text, text + strcspn(text, blanks)};

		put_word(sheet, word, true);
		put_space(sheet);
		text = word.end;
	}
	if (sheet->room == 0)
	{
		sheet->line.len = sheet->margin;
		appendStringInfoString(&sheet->line, "...");
	}
	end_line(sheet);
}

/* Breaks only between tokens, so that what is copied from the report still runs. */
static void
put_sql(Sheet *sheet, const char *sql)
{
	Tokens tokens = {text_span(sql), false};

	for (Token token = token_next(&tokens); token.kind != TOKEN_END;)
	{
		Span word = token.span;

		while ((token = token_next(&tokens)).kind != TOKEN_END && token.span.start == word.end &&
			   columns_of((Span){word.start, token.span.end}) <= WIDTH - sheet->margin)
			word.end = token.span.end;
		put_word(sheet, word, false);
		if (token.span.start > word.end)
			put_space(sheet);
		if (token_is(&token, "on"))
			continue_line(sheet);
	}
	end_line(sheet);
}

static void
put_field(Sheet *sheet, const char *label, const char *content, int room)
{
	start_line(sheet, psprintf(INDENT "%-*s", LABEL_WIDTH, label),
			   (int) strlen(INDENT) + LABEL_WIDTH, room);
	put_text(sheet, content);
}

static void
put_paragraph(Sheet *sheet, const char *text)
{
	start_line(sheet, "", 0, INT_MAX);
	put_text(sheet, text);
}

static const char *
counted(double count, const char *one, const char *many)
{
	return psprintf("%s %s", format_count(count), count == 1 ? one : many);
}

/*
 * Deparses the scan's quals and order: in a statement of many tables, the part that the
 * index is for.
 */
static const char *
wanted_by(const TableScan *scan)
{
	const char *conditions = scan->nquals > 0 ? deparse_quals(scan) : "any row";

	if (scan->norder == 0)
		return conditions;
	return psprintf("%s, the first by %s", conditions,
					deparse_keys(scan->order, scan->norder, false));
}

/* The names of the advised indexes without which this one does little. */
List *
needed_names(const Advice *advice)
{
	List *names = NIL;
	ListCell *cell;

	foreach (cell, advice->needs)
	{
		const Advice *other = lfirst(cell);

		Assert(other != advice);
		names =
			lappend(names, pstrdup(quote_table(other->table->search.schema, other->index.name)));
	}
	return names;
}

static void
put_advice(Sheet *sheet, const Advice *advice, int rank)
{
	const Table *table = &advice->table->search;
	const char *number = psprintf("%d. ", rank);
	int others = list_length(advice->statements) - STATEMENTS_SHOWN;
	ListCell *cell;

	end_line(sheet);
	start_line(sheet, number, (int) strlen(number), INT_MAX);
	put_text(sheet, psprintf("%s (%s)%s", quote_name(table->schema, table->name),
							 deparse_keys(advice->index.keys, advice->index.nkeys, true),
							 advice->ready ? "" : " -- not ready"));
	end_line(sheet);
	for (int i = 0; i < Min(list_length(advice->statements), STATEMENTS_SHOWN); i++)
		put_field(
			sheet, "Statement",
			statement_abridged(
				((StatementInfo *) list_nth(advice->statements, i))->record->statement->query),
			STATEMENT_LINES);
	if (others > 0)
		put_field(sheet, "", psprintf("and %s", counted(others, "other", "others")), INT_MAX);
	put_field(sheet, "Looks for", wanted_by(advice->worst), STATEMENT_LINES);
	put_field(sheet, "Waste", advice->reason, INT_MAX);
	put_field(sheet, "",
			  psprintf("%s thrown away in %s",
					   counted((double) advice->rows_removed, "row", "rows"),
					   counted((double) advice->calls, "call", "calls")),
			  INT_MAX);
	put_field(sheet, "Gain",
			  psprintf("about %s times fewer pages; would have saved %s ms",
					   advice->speedup < 10 ? psprintf("%g", advice->speedup)
											: format_count(advice->speedup),
					   advice->saved_ms < 10 ? psprintf("%g", advice->saved_ms)
											 : format_count(advice->saved_ms)),
			  INT_MAX);
	put_field(sheet, "Own gain",
			  psprintf("about %s saved, once any other advised indexes exist",
					   counted(rint(advice->own_pages), "page", "pages")),
			  INT_MAX);
	foreach (cell, needed_names(advice))
		put_field(sheet, "Needs", lfirst(cell), INT_MAX);
	put_field(sheet, "Size",
			  psprintf("about %s", TextDatumGetCString(DirectFunctionCall1(
									   pg_size_pretty, Int64GetDatum((int64) advice->bytes)))),
			  INT_MAX);
	foreach (cell, advice->replaces)
		put_field(
			sheet, "Replaces",
			DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(lfirst_oid(cell)))),
			INT_MAX);
	if (advice->caveat != NULL)
		put_field(sheet, "Caveat", advice->caveat, INT_MAX);
	end_line(sheet);
	start_line(sheet, INDENT, 2 * (int) strlen(INDENT), INT_MAX);
	put_sql(sheet, psprintf("%s;", advice->ddl));
}

/* Counts the statements that have no ready index, by verdict. */
static void
put_silence(Sheet *sheet, const Advising *advising)
{
	int counts[VERDICTS + 1] = {0};
	int silent = 0;
	StringInfoData list;

	initStringInfo(&list);
	for (int c = 0; c < advising->nstatements; c++)
		counts[advising->statements[c].verdict]++;
	for (Verdict verdict = VERDICT_ADVISED + 1; verdict < VERDICTS; verdict++)
		if (counts[verdict] > 0)
		{
			appendStringInfo(&list, "%s%d %s", silent > 0 ? ", " : "", counts[verdict],
							 verdict_codes[verdict]);
			silent += counts[verdict];
		}
	if (silent == 0)
		return;
	end_line(sheet);
	put_paragraph(sheet,
				  psprintf("No index is ready for %s: %s. For the reasons, see idx_advice_why().",
						   counted(silent, "statement", "statements"), list.data));
}

/* Returns a list of strings.  The caller has called give_verdicts(). */
List *
report_lines(const Advising *advising)
{
	Sheet sheet = {0};
	ListCell *cell;

	initStringInfo(&sheet.line);
	put_paragraph(
		&sheet,
		psprintf("%s advised for database %s, from %s.",
				 advising->advice ? counted(list_length(advising->advice), "index", "indexes")
								  : "No index",
				 quote_name(NULL, evidence_database()),
				 counted(advising->nstatements, "wasteful statement", "wasteful statements")));
	if (advising->nstatements == 0)
		put_paragraph(&sheet,
					  "Run the slow statements in this connection, or call idx_advice_watch() and "
					  "reconnect the application; then ask again.");
	if (advising->nstatements == 0 && !sees_every_role())
		put_paragraph(&sheet, ONLY_OWN_STATEMENTS);
	foreach (cell, advising->advice)
		put_advice(&sheet, lfirst(cell), foreach_current_index(cell) + 1);
	put_silence(&sheet, advising);
	return sheet.lines;
}
