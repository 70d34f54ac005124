/* Reads a log of the format "jsonlog", which has one object on each line. */
#include "cli/client.h"

#include "cli/common/json.h"
#include "cli/logs/formats.h"
#include "cli/logs/message.h"

bool
jsonlog_starts(Span line)
{
	return span_starts(line, "{") && span_find(line, "\"error_severity\"") != NULL;
}

static bool
read_object(Span line, LogMessage *message)
{
	JsonCursor json = json_open(line);

	json_expect(&json, JSON_TOKEN_OBJECT_START);
	while (json_next_key(&json))
		if (json_key_is(&json, "user"))
			json_take_string(&json, &message->role);
		else if (json_key_is(&json, "dbname"))
			json_take_string(&json, &message->database);
		else if (json_key_is(&json, "pid"))
		{
			Span pid = json_skip(&json);

			append_span(&message->pid, pid);
		}
		else if (json_key_is(&json, "error_severity"))
			json_take_string(&json, &message->severity);
		else if (json_key_is(&json, "message"))
			json_take_string(&json, &message->text);
		else if (json_key_is(&json, "detail"))
			json_take_string(&json, &message->detail);
		else
			json_skip(&json);
	return json_close(&json);
}

void
jsonlog_read(LineReader *lines, LoggedWorkload *workload)
{
	LogMessage message = message_create();
	Span line;

	while (lines_next(lines, &line))
	{
		if (span_is_empty(span_trimmed(line)))
			continue;
		if (read_object(line, &message))
		{
			message_take(workload, &message);
			continue;
		}
		if (lines->number > 1 && !lines->unterminated)
			lines_refuse(lines, lines->number,
						 "this is not a JSON object, as jsonlog has on each line");
		workload->entries[ENTRY_CUT]++;
		message_free(&message);
		message = message_create();
	}
	message_free(&message);
}
