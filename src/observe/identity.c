/*
 * Finds an execution's statement in its source text, and gives it its id.
 *
 * Both take reading the text token by token, which for a prepared statement with
 * a long list costs more than to run it.  So the answers for the last few long
 * texts are kept, with a copy of each text to know it by.
 */
#include "observe/identity.h"

#include "mb/pg_wchar.h"
#include "utils/memutils.h"

#include "sqltext/statement_text.h"

#define KNOWN_TEXTS 16
#define MIN_KNOWN_BYTES 256
#define MAX_KNOWN_BYTES ((Size) 1024 * 1024) /* of all of them together */

/* Its spans point into the copy that its source holds. */
typedef struct KnownText
{
	Source source;
	bool backslashes;
	Span text;
	Span comment;
	int64 statement_id;
} KnownText;

static MemoryContext known_memory = NULL;
static Size known_bytes = 0;
static KnownText known_texts[KNOWN_TEXTS];

/* For a text that is kept only to be read. */
const char *
text_clipped(Span text, int most)
{
	int length = (int) Min(text.end - text.start, most + 1);

	return length <= most ? span_text(text)
						  : psprintf("%.*s...", pg_mbcliplen(text.start, length, most), text.start);
}

/* The query, without EXPLAIN and the like around it.  Allocates nothing. */
Span
execution_text(const Execution *execution)
{
	const Source *source = &execution->source;
	Span text = source->text;

	if (execution->text.start != NULL)
		return execution->text;
	if ((source->location <= 0 && source->length <= 0) ||
		source->location + Max(source->length, 0) > span_length(text))
		text = statement_find(text, source->position > 0 ? text.start + source->position : NULL,
							  execution->backslashes);
	else
	{
		text.start += Max(source->location, 0);
		if (source->length > 0)
			text.end = text.start + source->length;

		/* Keep the comments before a first statement, which some releases leave out. */
		Tokens tokens = {source->text, execution->backslashes};

		if (text.start > source->text.start && token_next_code(&tokens).span.start >= text.start)
			text.start = source->text.start;
	}
	return statement_unwrap(text, execution->backslashes);
}

/* The same part of a copy of a text. */
static Span
span_in_copy(Span part, Span text, Span copy)
{
	if (part.start == NULL)
		return part;
	return (Span){copy.start + (part.start - text.start), copy.start + (part.end - text.start)};
}

static bool
is_known(const KnownText *known, const Execution *execution)
{
	const Source *a = &known->source;
	const Source *b = &execution->source;

	return span_length(a->text) == span_length(b->text) && a->location == b->location &&
		   a->length == b->length && a->position == b->position &&
		   known->backslashes == execution->backslashes &&
		   memcmp(a->text.start, b->text.start, span_length(a->text)) == 0;
}

static void
remember(KnownText *known, const Execution *execution)
{
	Span text = execution->source.text;
	Size length = span_length(text);

	if (known_memory == NULL)
		known_memory =
			AllocSetContextCreate(TopMemoryContext, "pg_idxadvise texts", ALLOCSET_SMALL_SIZES);
	if (known_bytes + length > MAX_KNOWN_BYTES)
	{
		MemoryContextReset(known_memory);
		memset(known_texts, 0, sizeof(known_texts));
		known_bytes = 0;
	}

	char *bytes = MemoryContextAllocExtended(known_memory, length, MCXT_ALLOC_NO_OOM);

	if (bytes == NULL)
		return;
	if (known->source.text.start != NULL)
		pfree(unconstify(char *, known->source.text.start));
	known_bytes += length - span_length(known->source.text);

	Span copy = {memcpy(bytes, text.start, length), bytes + length};

	*known = (KnownText){execution->source, execution->backslashes,
						 span_in_copy(execution->text, text, copy),
						 span_in_copy(execution->comment, text, copy), execution->statement_id};
	known->source.text = copy;
}

/* Sets the execution's text, id and comment. */
void
execution_identify(Execution *execution)
{
	Span source = execution->source.text;
	Size length = span_length(source);
	KnownText *known = &known_texts[(length + execution->source.location) % KNOWN_TEXTS];
	bool worth_knowing =
		execution->text.start == NULL && length >= MIN_KNOWN_BYTES && length <= MAX_KNOWN_BYTES;

	if (worth_knowing && is_known(known, execution))
	{
		execution->text = span_in_copy(known->text, known->source.text, source);
		execution->comment = span_in_copy(known->comment, known->source.text, source);
		execution->statement_id = known->statement_id;
		return;
	}
	execution->text = execution_text(execution);

	Normalized normal = statement_normalize(execution->text, execution->backslashes);

	execution->statement_id = normal.statement_id;
	execution->comment = normal.comment;
	if (worth_knowing)
		remember(known, execution);
}
