/*
 * Finds the database and the role in the prefix of a log's line.
 *
 * The prefix is matched against the host's log_line_prefix.  Names can hold the very characters
 * that separate them, as in "ann@example.com@shop", so we first ask whether the line can be one of
 * the database that we want, and only then which other it names.
 */
#include "cli/client.h"

#include "cli/logs/prefix.h"

/* Bounds the backtracking on a line that was written under another prefix. */
#define MAX_MATCH_STEPS 4000

/* "2026-01-31 23:59:59", whose colons and space would pass for separators. */
#define TIMESTAMP_LENGTH 19

#define DIGITS "0123456789"

typedef struct PrefixMatch
{
	const char *wanted; /* the database that %d must be, or NULL for any */
	Span database;
	Span role;
	Span pid;
	int steps;
} PrefixMatch;

/* The characters of an escape's value, or NULL if it can have any. */
static const char *
alphabet_of(char escape)
{
	if (strchr("pPlxQ", escape) != NULL)
		return DIGITS " -";
	return strchr("cnv", escape) != NULL ? DIGITS "abcdef./ -" : NULL;
}

/* Can the text be all of the escape's value?  Padding is already taken off. */
static bool
is_value_of(char escape, Span value, Span rest, const PrefixMatch *match)
{
	if (escape == 'd')
		return match->wanted == NULL || span_is(value, match->wanted);

	/* An IPv6 address has colons, and is followed by its port. */
	if (escape == 'r')
		return span_is_empty(value) ? !span_starts(rest, "::")
									: value.end[-1] == ')' || value.end[-1] == ']';
	return strchr("tms", escape) == NULL || span_length(value) > TIMESTAMP_LENGTH;
}

static bool
matches(const char *format, Span text, PrefixMatch *match)
{
	for (; *format != '%' || format[1] == '%'; format += *format == '%' ? 2 : 1, text.start++)
		if (*format == '\0' || span_is_empty(text) || *format != *text.start)
			return *format == '\0' && span_is_empty(text);
	format += 1 + strspn(format + 1, DIGITS "-");

	char escape = *format;

	/* Processes without a session stop at %q. */
	if (escape == '\0' || escape == 'q')
		return span_is_empty(text) || (escape == 'q' && matches(format + 1, text, match));

	const char *alphabet = alphabet_of(escape);
	char follower = format[1];

	for (const char *end = text.start; match->steps++ < MAX_MATCH_STEPS; end++)
	{
		if (follower == '%' || (end < text.end ? *end == follower : follower == '\0'))
		{
			Span value = span_trimmed((Span){text.start, end});

			if (is_value_of(escape, value, (Span){end, text.end}, match) &&
				matches(format + 1, (Span){end, text.end}, match))
			{
				if (escape == 'd' || escape == 'u')
					*(escape == 'd' ? &match->database : &match->role) = value;
				if (escape == 'p')
					match->pid = value;
				return true;
			}
		}
		if (end == text.end || (alphabet != NULL && strchr(alphabet, *end) == NULL))
			break;
	}
	return false;
}

/*
 * Fills in the message's database, role and PID, unless the prefix lacks them or has
 * another format.
 */
void
prefix_read(const char *format, Span prefix, const char *database, LogMessage *message)
{
	PrefixMatch match = {database};

	if (!matches(format, prefix, &match))
	{
		match = (PrefixMatch){NULL};
		if (!matches(format, prefix, &match))
			return;
	}
	if (!span_is_empty(match.database))
		append_span(&message->database, match.database);
	if (!span_is_empty(match.role))
		append_span(&message->role, match.role);
	if (!span_is_empty(match.pid))
		append_span(&message->pid, match.pid);
}
