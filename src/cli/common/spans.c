/* Reading pieces of text in place. */
#include "cli/client.h"

#include <math.h>

#include "mb/pg_wchar.h"

#include "cli/common/spans.h"

/* Longer than any count that EXPLAIN prints. */
#define NUMBER_BYTES 40

bool
span_starts(Span span, const char *text)
{
	for (; *text != '\0'; text++, span.start++)
		if (span.start == span.end || *span.start != *text)
			return false;
	return true;
}

bool
span_is(Span span, const char *text)
{
	return span_skip(&span, text) && span_is_empty(span);
}

/* Takes the text off the span's start, if it is there. */
bool
span_skip(Span *span, const char *text)
{
	if (!span_starts(*span, text))
		return false;
	span->start += strlen(text);
	return true;
}

/* Takes the text off the span's end, if it is there. */
bool
span_chop(Span *span, const char *text)
{
	int length = (int) strlen(text);

	if (span_length(*span) < length || memcmp(span->end - length, text, length) != 0)
		return false;
	span->end -= length;
	return true;
}

/* Returns the text's first place in the span, or NULL. */
const char *
span_find(Span span, const char *text)
{
	return span_is_empty(span) ? NULL : memmem(span.start, span_length(span), text, strlen(text));
}

Span
span_trimmed(Span span)
{
	while (span.start < span.end && (unsigned char) *span.start <= ' ')
		span.start++;
	while (span.start < span.end && (unsigned char) span.end[-1] <= ' ')
		span.end--;
	return span;
}

/* Takes a line off the text, and returns it without its end. */
Span
span_next_line(Span *rest)
{
	const char *end = memchr(rest->start, '\n', span_length(*rest));
	Span line = {rest->start, end ? end : rest->end};

	rest->start = end ? end + 1 : rest->end;
	return line;
}

/* Does the SQL start with these lower-case words, which single spaces separate? */
bool
starts_with_words(Span sql, const char *words)
{
	Tokens tokens = {sql};

	for (size_t length; (length = strcspn(words, " ")) > 0;
		 words += length + (words[length] == ' '))
	{
		Token token = token_next_code(&tokens);

		if (span_length(token.span) != (int) length ||
			pg_strncasecmp(token.span.start, words, length) != 0)
			return false;
	}
	return true;
}

/* The content of a whole quoted name or plain string, in scratch memory. */
Span
span_unquoted(Span quoted)
{
	char *text = span_text(quoted);
	char *to = text;

	for (const char *p = quoted.start + 1; p < quoted.end - 1; p += *p == *quoted.start ? 2 : 1)
		*to++ = *p;
	return (Span){text, to};
}

/* The count or time at the span's start.  Anything else, such as NaN, gives 0. */
double
span_number(Span span)
{
	char digits[NUMBER_BYTES] = {0};

	memcpy(digits, span.start, Min(span_length(span), NUMBER_BYTES - 1));

	double number = strtod(digits, NULL);

	return number > 0 ? fmin(number, (double) PG_INT64_MAX / 1024) : 0;
}

bool
span_is_utf8(Span span)
{
	return pg_encoding_verifymbstr(PG_UTF8, span.start, span_length(span)) == span_length(span);
}
