/*
 * Reads logs of any format into a workload, and sums up what became of their entries.
 *
 * A file can start inside an entry, so its format is that of the first line that shows one.
 */
#include "cli/client.h"

#include "cli/logs/formats.h"
#include "cli/logs/logs.h"

typedef struct LogFormat
{
	bool (*starts)(Span line);
	void (*read)(LineReader *lines, LoggedWorkload *workload);
} LogFormat;

/* The stricter come first, since their messages can quote a line of the others. */
static const LogFormat formats[] = {{jsonlog_starts, jsonlog_read},
									{csvlog_starts, csvlog_read},
									{stderr_starts, stderr_read},
									{pasted_starts, pasted_read}};

static const char *const reasons[ENTRY_FATES] = {
	[ENTRY_OTHER_DATABASE] = "of other databases",
	[ENTRY_OTHER_MESSAGE] = "with neither a statement nor a plan",
	[ENTRY_NO_QUERY] = "of commands that scan nothing, such as BEGIN",
	[ENTRY_STEP] = "of parsing, binding or fetching, which are not executions",
	[ENTRY_CUT] = "cut short, or on a last line that has no end",
	[ENTRY_NO_STATEMENT] = "of a plan or an EXECUTE without its statement",
	[ENTRY_AMBIGUOUS] = "of a plan with several statements",
	[ENTRY_BAD_PLAN] = "of a plan that is malformed, or neither text nor JSON",
	[ENTRY_NOT_UTF8] = "not in UTF-8",
	[ENTRY_TOO_LONG] = "of a statement longer than 1 MB",
	[ENTRY_NO_ROOM] = "of new statements, after 128 MB of others",
};

static const LogFormat *
format_of(Span head)
{
	while (!span_is_empty(head))
	{
		Span line = span_next_line(&head);

		for (const LogFormat *format = formats; format < formats + lengthof(formats); format++)
			if (format->starts(line))
				return format;
	}
	return &formats[lengthof(formats) - 1];
}

/* Reads the file and closes it.  Returns NULL, or what is wrong with it and on which line. */
char *
log_read(int descriptor, LoggedWorkload *workload)
{
	LineReader lines = lines_open(descriptor);

	format_of(lines_peek(&lines))->read(&lines, workload);
	return lines_close(&lines);
}

char *
logs_summary(const LoggedWorkload *workload)
{
	StringInfoData unused;
	int64 all = workload->entries[ENTRY_USED];

	initStringInfo(&unused);
	for (int fate = ENTRY_USED + 1; fate < ENTRY_FATES; fate++)
		if (workload->entries[fate] > 0)
		{
			all += workload->entries[fate];
			appendStringInfo(&unused, "\n  %s %s", figure_text((double) workload->entries[fate]),
							 reasons[fate]);
		}
	return psprintf("Used %s of %s, for %s.%s%s",
					figure_text((double) workload->entries[ENTRY_USED]),
					counted((double) all, "log entry", "log entries"),
					counted(workload->nstatements, "statement", "statements"),
					unused.len > 0 ? " Not used:" : "", unused.data);
}
