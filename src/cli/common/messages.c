/* Messages on stderr, and colour.  A message can quote the database, so each is made harmless. */
#include "cli/client.h"

#include <unistd.h>

#include "cli/common/messages.h"
#include "cli/common/text.h"

#define ERASE_LINE "\r\033[K"

static bool status_shown = false;
static const char *standing_hint = NULL;

/* Is the stream a terminal that obeys escape sequences? */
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

void
put_message(const char *text, const char *hint)
{
	put_line(NULL, NULL, text);
	put_line(CYAN, "hint:", hint);
}

void
put_warning(const char *text, const char *hint)
{
	put_line(YELLOW, "warning:", text);
	put_line(CYAN, "hint:", hint);
}

void
put_error(const char *text, const char *hint)
{
	put_line(RED, "error:", text);
	put_line(CYAN, "hint:", hint);
	put_line(CYAN, "hint:", standing_hint);
}

void
exit_with(int code, const char *text, const char *hint)
{
	put_error(text, hint);
	exit(code);
}

/* Sets a hint that follows any error from now on. */
void
hint_on_failure(const char *hint)
{
	standing_hint = hint;
}

/* Returns the wanted name's position, or 0 for NULL.  An unknown name is wrong usage. */
int
choose_format(const char *command, const Words *names, const char *wanted)
{
	for (int i = 0; i < names->count; i++)
		if (wanted == NULL || pg_strcasecmp(names->items[i], wanted) == 0)
			return i;
	fail_usage("%s has no format \"%s\", only %s", command, wanted, words_joined(names, ", "));
}
