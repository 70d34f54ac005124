/* Takes a column that cannot be created out of a snapshot's CREATE TABLE. */
#include "cli/client.h"

#include "mb/pg_wchar.h"

#include "cli/snapshot/columns.h"

/*
 * Rewrites a CREATE TABLE that failed at a position, in characters from 1, so that the table
 * outlives one column's missing collation or type.  The column keeps its place, as a refcursor,
 * which has no operator and so gets no advice.  Returns NULL if there is nothing left to take out.
 */
char *
without_column_at(Span sql, int position, Span *column)
{
	const char *place = sql.start;

	for (; position > 1 && place < sql.end; position--)
		place += pg_encoding_mblen(PG_UTF8, place);

	Tokens tokens = {sql};
	const char *collate = NULL;
	bool first = false; /* the next token is a column's name */
	int depth = 0;

	if (!starts_with_words(sql, "create table"))
		return NULL;
	*column = (Span){NULL, NULL};
	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;)
	{
		bool ends_column = depth == 1 && (token_is(&token, ",") || token_is(&token, ")"));

		if (ends_column && token.span.start >= place)
		{
			if (column->start == NULL || place < column->end)
				return NULL;

			bool collation = collate != NULL && place >= collate;
			Span gone = {collation ? collate : column->end, token.span.start};

			if (span_is(gone, " refcursor"))
				return NULL;
			return psprintf("%.*s%s%.*s", (int) (gone.start - sql.start), sql.start,
							collation ? "" : " refcursor", (int) (sql.end - gone.end), gone.end);
		}
		if (ends_column && token_is(&token, ")"))
			break;
		if (first)
			*column = token.span;
		collate = token_is(&token, "collate") ? token.span.start : first ? NULL : collate;
		first = ends_column || (depth == 0 && token_is(&token, "("));
		depth += token_is(&token, "(") - token_is(&token, ")");
	}
	return NULL;
}
