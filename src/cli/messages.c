/* Messages on stderr, and colour.  A message can quote the database, so each is made harmless. */
#include "cli/client.h"

#include <unistd.h>

#include "cli/messages.h"
#include "cli/text.h"

#define ERASE_LINE "\r\033[K"

static bool status_shown = false;
static const char *standing_hint = NULL;

/* One that obeys escape sequences. */
bool
is_terminal(FILE *stream)
{
	const char *type = getenv("TERM");

	return isatty(fileno(stream)) && type != NULL && strcmp(type, "dumb") != 0;
}

const char *
painted(FILE *stream, const char *colour, const char *text)
{
	const char *no_color = getenv("NO_COLOR");

	if (!is_terminal(stream) || (no_color != NULL && no_color[0] != '\0'))
		return text;
	return psprintf("\033[%sm%s\033[0m", colour, text);
}

/* A line for a terminal, which the next status or message replaces. */
void
status_show(const char *line)
{
	fprintf(stderr, ERASE_LINE "%s", line);
	status_shown = true;
}

void
status_clear(void)
{
	if (status_shown)
		fputs(ERASE_LINE, stderr);
	status_shown = false;
}

static void
put_line(const char *colour, const char *label, const char *text)
{
	status_clear();
	if (text != NULL && label != NULL)
		fprintf(stderr, PROGRAM ": %s %s\n", painted(stderr, colour, label), visible_lines(text));
	else if (text != NULL)
		fprintf(stderr, "%s\n", visible_lines(text));
}

/* The formatted text of a variadic function's arguments, %m included. */
#define FORMAT_INTO(text, format)                                                                  \
	do                                                                                             \
	{                                                                                              \
		int saved_errno = errno;                                                                   \
		initStringInfo(&(text));                                                                   \
		for (int needed = 1; needed > 0;)                                                          \
		{                                                                                          \
			va_list arguments;                                                                     \
			enlargeStringInfo(&(text), needed);                                                    \
			errno = saved_errno;                                                                   \
			va_start(arguments, format);                                                           \
			needed = appendStringInfoVA(&(text), format, arguments);                               \
			va_end(arguments);                                                                     \
		}                                                                                          \
	} while (0)

void
say(const char *format, ...)
{
	StringInfoData text;

	FORMAT_INTO(text, format);
	put_line(NULL, NULL, text.data);
}

void
warn_that(const char *hint, const char *format, ...)
{
	StringInfoData text;

	FORMAT_INTO(text, format);
	put_line(YELLOW, "warning:", text.data);
	put_line(CYAN, "hint:", hint);
}

static void
put_error(const char *text, const char *hint)
{
	put_line(RED, "error:", text);
	put_line(CYAN, "hint:", hint);
	put_line(CYAN, "hint:", standing_hint);
}

/* An error that the caller outlives. */
void
complain(const char *hint, const char *format, ...)
{
	StringInfoData text;

	FORMAT_INTO(text, format);
	put_error(text.data, hint);
}

void
fail(const char *hint, const char *format, ...)
{
	StringInfoData text;

	FORMAT_INTO(text, format);
	put_error(text.data, hint);
	exit(EXIT_TROUBLE);
}

void
fail_usage(const char *format, ...)
{
	StringInfoData text;

	FORMAT_INTO(text, format);
	put_error(text.data, "Try \"" PROGRAM " --help\", or \"" PROGRAM " COMMAND --help\".");
	exit(EXIT_USAGE);
}

/* Follows any error from now on. */
void
hint_on_failure(const char *hint)
{
	standing_hint = hint;
}
