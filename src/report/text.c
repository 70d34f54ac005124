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

#include "advise/verdicts.h"
#include "describe/deparse.h"
#include "profile/imported.h"
#include "report/sentences.h"
#include "sqltext/excerpt.h"
#include "sqltext/tokens.h"

#define WIDTH 78 /* psql adds a column on each side */
#define INDENT "   "
#define LABEL_WIDTH 11
#define STATEMENTS_SHOWN 3
#define STATEMENT_LINES 5

/* The figures of a row of the table: rank, id, size, pages and the running totals. */
#define TABLE_ROW "%2s  %-8s  %7s  %*s  %13s  "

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

/* Breaks only between tokens, and drops comments, so that what is copied from the report runs. */
static void
put_sql(Sheet *sheet, const char *sql)
{
	Tokens tokens = {text_span(sql), false};

	for (Token token = token_next_code(&tokens); token.kind != TOKEN_END;)
	{
		Span word = token.span;

		while ((token = token_next_code(&tokens)).kind != TOKEN_END &&
			   token.span.start == word.end &&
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
start_field(Sheet *sheet, const char *label, int room)
{
	start_line(sheet, psprintf(INDENT "%-*s", LABEL_WIDTH, label),
			   (int) strlen(INDENT) + LABEL_WIDTH, room);
}

static void
put_field(Sheet *sheet, const char *label, const char *content, int room)
{
	start_field(sheet, label, room);
	put_text(sheet, content);
}

static void
put_paragraph(Sheet *sheet, const char *text)
{
	start_line(sheet, "", 0, INT_MAX);
	put_text(sheet, text);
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

/* The names of the advised indexes without which this one does little, for one tenant. */
List *
needed_names(const Advice *advice, const char *schema)
{
	List *names = NIL;

	foreach_ptr (const Advice, other, advice->needs)
	{
		Assert(other != advice);
		names = lappend(names, pstrdup(quote_table(other->targets != NIL && advice->targets != NIL
													   ? schema
													   : other->schema,
												   other->index.name)));
	}
	return names;
}

static const char *
size_text(double bytes)
{
	return TextDatumGetCString(DirectFunctionCall1(pg_size_pretty, Int64GetDatum((int64) bytes)));
}

static const char *
title_of(const Suggestion *suggestion)
{
	bool unready = suggestion->advice != NULL && !suggestion->advice->ready;

	return psprintf("%s%s%s", suggestion->heading, unready ? " -- not ready" : "",
					suggestion->is_new ? " -- new" : "");
}

/* Blank if it is not known. */
static const char *
saved_text(const Suggestion *suggestion)
{
	return isnan(suggestion->pages_saved) ? "" : format_count(suggestion->pages_saved);
}

/* What has no running totals has its verdict in their place, if there was a proof. */
static void
put_row(Sheet *sheet, const Suggestion *suggestion, const char *rank, int width)
{
	const char *total = suggestion->proof ? proof_verdict_names[suggestion->proof->verdict] : "";

	if (!isnan(suggestion->running_bytes))
		total = psprintf("%s %5s", size_text(suggestion->running_bytes),
						 as_percent(suggestion->running_share));

	const char *figures = psprintf(TABLE_ROW, rank, suggestion->id,
								   suggestion->bytes > 0 ? size_text(suggestion->bytes) : "", width,
								   saved_text(suggestion), total);

	start_line(sheet, figures, (int) strlen(figures), INT_MAX);
	put_text(sheet, title_of(suggestion));
}

static void
put_table(Sheet *sheet, const Overview *overview)
{
	int width = (int) strlen("Pages");

	foreach_ptr (const Suggestion, suggestion,
				 list_concat_copy(overview->indexes, overview->remedies))
		width = Max(width, (int) strlen(saved_text(suggestion)));
	end_line(sheet);
	appendStringInfo(&sheet->line, TABLE_ROW, "", "", "", width, "Pages", "Running total");
	end_line(sheet);
	appendStringInfo(&sheet->line, TABLE_ROW "Advice", "#", "Id", "Size", width, "saved",
					 "size  gain");
	end_line(sheet);
	foreach_ptr (const Suggestion, each, overview->indexes)
		put_row(sheet, each, psprintf("%d", foreach_current_index(each) + 1), width);
	foreach_ptr (const Suggestion, item, overview->remedies)
		put_row(sheet, item, psprintf("R%d", foreach_current_index(item) + 1), width);
}

static void
put_title(Sheet *sheet, const char *number, const char *title)
{
	end_line(sheet);
	start_line(sheet, number, (int) strlen(number), INT_MAX);
	put_text(sheet, title);
	end_line(sheet);
}

static void
put_others(Sheet *sheet, const List *statements)
{
	int others = list_length(statements) - STATEMENTS_SHOWN;

	if (others > 0)
		put_field(sheet, "", psprintf("and %s", counted(others, "other", "others")), INT_MAX);
}

static void
put_statements(Sheet *sheet, const List *statements)
{
	for (int i = 0; i < Min(list_length(statements), STATEMENTS_SHOWN); i++)
		put_field(sheet, "Statement",
				  statement_excerpt(
					  ((StatementInfo *) list_nth(statements, i))->record->statement->query),
				  STATEMENT_LINES);
	put_others(sheet, statements);
}

/* Returns whether the proof has figures to take the place of the estimates. */
static bool
put_proof(Sheet *sheet, const Suggestion *suggestion)
{
	if (suggestion->proof != NULL)
		put_field(sheet, "Proof", proof_sentence(suggestion), INT_MAX);
	if (is_measured(suggestion))
		put_field(sheet, "Measured",
				  psprintf("%s, in one run of each statement",
						   before_and_after(suggestion->before, suggestion->after)),
				  INT_MAX);
	return is_measured(suggestion);
}

static void
put_command(Sheet *sheet, const char *sql)
{
	start_line(sheet, INDENT, 2 * (int) strlen(INDENT), INT_MAX);
	put_sql(sheet, psprintf("%s;", sql));
}

static void
put_index(Sheet *sheet, const Suggestion *index, int rank)
{
	const Advice *advice = index->advice;

	put_title(sheet, psprintf("%d. ", rank), title_of(index));
	put_statements(sheet, advice->statements);
	put_field(sheet, "Looks for", wanted_by(advice->worst), STATEMENT_LINES);
	put_field(sheet, "Waste", advice->reason, INT_MAX);
	put_field(sheet, "",
			  psprintf("%s thrown away in %s",
					   counted((double) advice->rows_removed, "row", "rows"),
					   counted((double) advice->calls, "call", "calls")),
			  INT_MAX);
	if (!put_proof(sheet, index))
		put_field(sheet, "Gain",
				  psprintf("about %s times fewer pages; would have saved %s ms",
						   figure_text(advice->speedup), figure_text(advice->saved_ms)),
				  INT_MAX);
	put_field(sheet, "Own gain",
			  psprintf("about %s beyond what the other advised indexes save",
					   counted(index->pages_saved, "page", "pages")),
			  INT_MAX);
	foreach_ptr (const char, content, needed_names(advice, advice->schema))
		put_field(sheet, "Needs", content, INT_MAX);
	put_field(sheet, "Size",
			  psprintf("%s%s", index->bytes_measured ? "" : "about ", size_text(index->bytes)),
			  INT_MAX);
	foreach_oid (oid, advice->replaces)
		put_field(sheet, "Replaces",
				  DatumGetCString(DirectFunctionCall1(regclassout, ObjectIdGetDatum(oid))),
				  INT_MAX);
	if (advice->caveat != NULL)
		put_field(sheet, "Caveat", advice->caveat, INT_MAX);
	if (advice->targets != NIL)
		put_field(sheet, "Tenants", "this is the statement for one; idx_advice() has one for each",
				  INT_MAX);
	end_line(sheet);
	put_command(sheet, advice->ddl);
}

static void
put_remedy(Sheet *sheet, const Suggestion *suggestion, int rank)
{
	const Remedy *remedy = suggestion->remedy;

	put_title(sheet, psprintf("R%d. ", rank), title_of(suggestion));
	put_statements(sheet, remedy->statements);
	put_field(sheet, "Cause", remedy->reason, INT_MAX);
	if (remedy->before != NULL)
		put_field(sheet, remedy->after ? "Change" : "Look at", remedy->before, INT_MAX);
	if (remedy->after != NULL)
	{
		start_field(sheet, "To", INT_MAX);
		put_sql(sheet, remedy->after);
	}
	if (!put_proof(sheet, suggestion) && remedy_speedup(remedy) > 0)
		put_field(sheet, "Gain",
				  psprintf("about %s times fewer pages", figure_text(remedy_speedup(remedy))),
				  INT_MAX);
	if (remedy->effect == EFFECT_BLOCKING)
		put_field(sheet, "Caveat", "it blocks the table while it runs", INT_MAX);
	if (remedy->commands != NIL)
		end_line(sheet);
	foreach_ptr (const char, sql, remedy->commands)
		put_command(sheet, sql);
}

static void
put_outcome(Sheet *sheet, const IndexOutcome *outcome)
{
	put_title(sheet, "",
			  psprintf("%s %s, on %s", outcome->state == INDEX_PRESENT ? "Built:" : "Gone:",
					   quote_name(NULL, outcome->name),
					   quote_name(outcome->schema, outcome->table)));
	put_field(sheet, "Outcome", outcome_sentence(outcome), INT_MAX);
	for (int i = 0; i < Min(list_length(outcome->statements), STATEMENTS_SHOWN); i++)
	{
		const StatementOutcome *statement = list_nth(outcome->statements, i);

		put_field(sheet, "Statement", statement_excerpt(statement->query), STATEMENT_LINES);
		put_field(sheet, "",
				  statement->status == TRAFFIC_NOT_RUN
					  ? "not run often enough since"
					  : psprintf("%s: a call took %s", traffic_change_names[statement->status],
								 before_and_after(traffic_per_call(statement->before),
												  traffic_per_call(statement->after))),
				  INT_MAX);
	}
	put_others(sheet, outcome->statements);
	if (outcome->state != INDEX_VANISHED)
		return;
	end_line(sheet);
	put_command(sheet, outcome->ddl);
}

/* Counts the statements that are still without a cure, by verdict. */
static void
put_silence(Sheet *sheet, const Advising *advising)
{
	int counts[VERDICTS + 1] = {0};
	int silent = 0;
	StringInfoData list;

	initStringInfo(&list);
	for (int c = 0; c < advising->nstatements; c++)
		counts[advising->statements[c].verdict] += !is_solved(&advising->statements[c]);
	for (Verdict verdict = VERDICT_ADVISED + 1; verdict < VERDICTS; verdict++)
		if (counts[verdict] > 0 && verdict != VERDICT_HAS_REMEDY)
		{
			appendStringInfo(&list, "%s%d %s", silent > 0 ? ", " : "", counts[verdict],
							 verdict_codes[verdict]);
			silent += counts[verdict];
		}
	if (silent == 0)
		return;
	end_line(sheet);
	put_paragraph(sheet,
				  psprintf("%s without ready advice: %s. For the reasons, %s.",
						   counted(silent, "statement is", "statements are"), list.data,
						   imported_source() ? "add --format markdown" : "see idx_advice_why()"));
}

/* Returns a list of strings. */
List *
report_lines(const Overview *overview)
{
	Sheet sheet = {0};

	initStringInfo(&sheet.line);
	foreach_ptr (const char, text, summary_sentences(overview))
		put_paragraph(&sheet, text);
	if (overview->indexes != NIL || overview->remedies != NIL)
		put_table(&sheet, overview);
	foreach_ptr (const Suggestion, suggestion, overview->indexes)
		put_index(&sheet, suggestion, foreach_current_index(suggestion) + 1);
	foreach_ptr (const Suggestion, each, overview->remedies)
		put_remedy(&sheet, each, foreach_current_index(each) + 1);
	foreach_ptr (const IndexOutcome, outcome, overview->outcomes)
		put_outcome(&sheet, outcome);
	put_silence(&sheet, overview->advising);
	return sheet.lines;
}
