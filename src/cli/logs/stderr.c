/*
 * Reads a log of the format "stderr", with any log_line_prefix.
 *
 * Each field of a message starts a line with the prefix, its label and two spaces, and goes on in
 * lines that start with a tab.  So messages are found without knowing the prefix.  It is needed
 * only for their database, role and PID.
 */
#include "cli/client.h"

#include "cli/logs/formats.h"
#include "cli/logs/message.h"
#include "cli/logs/prefix.h"

#define SQLSTATE_LENGTH 5

static const char *const severities[] = {"LOG",   "ERROR", "WARNING", "FATAL", "NOTICE",
										 "PANIC", "INFO",  "DEBUG",   NULL};
static const char *const other_labels[] = {"DETAIL", "STATEMENT", "CONTEXT",   "HINT",
										   "QUERY",  "LOCATION",  "BACKTRACE", NULL};

/* The first line of a field. */
typedef struct FieldStart
{
	Span prefix;
	const char *label;
	bool opens_message;
	Span text;
} FieldStart;

static const char *
chop_label(Span *prefix, const char *const *labels)
{
	while (*labels != NULL && !span_chop(prefix, *labels))
		labels++;
	return *labels;
}

static bool
starts_field(Span line, FieldStart *field)
{
	if (span_starts(line, "\t"))
		return false;

	Span head = {line.start, line.start + Min(span_length(line), MAX_PREFIX_BYTES)};

	for (const char *colon; (colon = span_find(head, ":  ")) != NULL; head.start = colon + 1)
	{
		field->prefix = (Span){line.start, colon};
		field->text = (Span){colon + strlen(":  "), line.end};
		field->label = chop_label(&field->prefix, severities);
		field->opens_message = field->label != NULL;
		if (field->opens_message || (field->label = chop_label(&field->prefix, other_labels)))
			return true;
	}
	return false;
}

/* psql prints errors and notices too, so they prove nothing. */
bool
stderr_starts(Span line)
{
	FieldStart field;

	return starts_field(line, &field) && strcmp(field.label, "LOG") == 0;
}

/* With log_error_verbosity = verbose, the SQLSTATE comes first. */
static Span
without_sqlstate(Span text)
{
	if (span_length(text) > SQLSTATE_LENGTH && span_starts(text, "00000: "))
		text.start += SQLSTATE_LENGTH + strlen(": ");
	return text;
}

void
stderr_read(LineReader *lines, LoggedWorkload *workload)
{
	LogMessage message = message_create();
	StringInfo growing = NULL; /* the field that further lines belong to, if we keep it */
	int64 began = 0;           /* the line of the message in hand */
	bool headless = false;
	Span line;

	while (lines_next(lines, &line))
	{
		FieldStart field;
		bool starts = starts_field(line, &field);

		if (starts && field.opens_message)
		{
			if (began > 0)
				message_take(workload, &message);
			began = lines->number;
			appendStringInfoString(&message.severity, field.label);
			prefix_read(workload->prefix, field.prefix, workload->database, &message);
			line = without_sqlstate(field.text);
			growing = &message.text;
		}
		else if (began == 0)
			headless |= !span_is_empty(span_trimmed(line));
		else if (starts)
		{
			line = field.text;
			growing = strcmp(field.label, "DETAIL") == 0 ? &message.detail : NULL;
		}
		else if (lines->unterminated && !span_starts(line, "\t") && !span_starts(line, " "))
		{
			/* The file ends inside the next line's prefix. */
			workload->entries[ENTRY_CUT]++;
			break;
		}
		else if (growing != NULL)
		{
			/* Copying can lose the tab, and to end the field here would shorten a statement. */
			span_skip(&line, "\t");
			appendStringInfoChar(growing, '\n');
		}
		if (growing != NULL)
		{
			append_span(growing, line);
			message.maybe_cut = lines->unterminated;
			lines_fit(lines, began, growing);
		}
	}
	if (began > 0 && lines->error == NULL)
		message_take(workload, &message);
	workload->entries[ENTRY_CUT] += headless;
	message_free(&message);
}
