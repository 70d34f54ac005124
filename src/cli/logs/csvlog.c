/*
 * Reads a log of the format "csvlog".
 *
 * Releases only add columns at the end, so those that we read have the same places in all.
 */
#include "cli/client.h"

#include "cli/logs/formats.h"
#include "cli/logs/message.h"

/* Columns, from 0.  Release 12 has 23, and later ones more. */
#define CSV_USER 1
#define CSV_DATABASE 2
#define CSV_PID 3
#define CSV_SEVERITY 11
#define CSV_MESSAGE 13
#define CSV_DETAIL 14
#define CSV_LEAST_COLUMNS 23

/* A record starts with a time, its zone and a comma, and has as many before its message. */
bool
csvlog_starts(Span line)
{
	int commas = 0;

	span_skip(&line, "\"");
	for (const char *shape = "0000-00-00 00:00:00.000 "; *shape != '\0'; shape++, line.start++)
		if (span_is_empty(line) ||
			(*shape == '0' ? !isdigit((unsigned char) *line.start) : *shape != *line.start))
			return false;
	for (const char *p = line.start; p < line.end && commas < CSV_MESSAGE; p++)
		if (*p == ',')
			commas++;
		else if (*p == ' ' && commas == 0)
			return false;
	return commas == CSV_MESSAGE;
}

static StringInfo
buffer_for(LogMessage *message, int column)
{
	switch (column)
	{
		case CSV_USER:
			return &message->role;
		case CSV_DATABASE:
			return &message->database;
		case CSV_PID:
			return &message->pid;
		case CSV_SEVERITY:
			return &message->severity;
		case CSV_MESSAGE:
			return &message->text;
		case CSV_DETAIL:
			return &message->detail;
		default:
			return NULL;
	}
}

/* Adds a line to the record in hand.  Returns whether it ends inside quotes. */
static bool
read_fields(Span line, bool quoted, int *column, LogMessage *message)
{
	for (const char *p = line.start;; p++)
	{
		StringInfo buffer = buffer_for(message, *column);
		const char *start = p;

		while (p < line.end && *p != '"' && (quoted || *p != ','))
			p++;

		bool doubled = quoted && p + 1 < line.end && p[1] == '"';

		if (buffer != NULL)
			appendBinaryStringInfo(buffer, start, (int) (p - start) + doubled);
		if (p == line.end)
		{
			if (quoted && buffer != NULL)
				appendStringInfoChar(buffer, '\n');
			return quoted;
		}
		if (doubled)
			p++;
		else if (*p == '"')
			quoted = !quoted;
		else
			(*column)++;
	}
}

void
csvlog_read(LineReader *lines, LoggedWorkload *workload)
{
	LogMessage message = message_create();
	bool quoted = false;
	bool headless = false;
	int64 began = 0; /* the line of the last record */
	int column = 0;
	Span line;

	while (lines_next(lines, &line))
	{
		if (!quoted && !csvlog_starts(line))
		{
			/* Before the first record there can be a row of headings, or the end of a cut one. */
			if (span_is_empty(span_trimmed(line)) || span_starts(line, "log_time,"))
				continue;
			if (began > 0 && !lines->unterminated)
				lines_refuse(lines, lines->number, "this is not a record of csvlog");
			headless |= began == 0;
			workload->entries[ENTRY_CUT] += began > 0;
			continue;
		}
		if (!quoted)
		{
			began = lines->number;
			column = 0;
		}
		quoted = read_fields(line, quoted, &column, &message);

		StringInfo growing = buffer_for(&message, column);

		if ((growing != NULL && !lines_fit(lines, began, growing)) || quoted)
			continue;
		if (column + 1 >= CSV_LEAST_COLUMNS)
			message_take(workload, &message);
		else if (lines->unterminated)
			workload->entries[ENTRY_CUT]++;
		else
			lines_refuse(lines, began, "the record has too few columns for csvlog");
	}
	workload->entries[ENTRY_CUT] += headless + quoted;
	message_free(&message);
}
