/*
 * One message of a server's log, in whichever format, and what it says of the workload.
 *
 * These are the messages that tell of an execution:
 *
 *   duration: 1.5 ms  plan:\n...               auto_explain, as text or JSON
 *   duration: 1.5 ms  statement: ...           log_min_duration_statement
 *   duration: 1.5 ms  execute NAME: ...        the same, with "parameters: ..." in its detail
 *
 * log_statement writes the last two without a duration.
 */
#include "cli/client.h"

#include "cli/common/json.h"
#include "cli/logs/message.h"
#include "cli/logs/plans.h"
#include "cli/logs/statements.h"

#define MAX_PATH_BYTES 4096

#define MESSAGE_BUFFERS(m)                                                                         \
	{                                                                                              \
		&(m)->severity, &(m)->database, &(m)->role, &(m)->pid, &(m)->text, &(m)->detail            \
	}

LogMessage
message_create(void)
{
	LogMessage message = {0};
	StringInfo buffers[] = MESSAGE_BUFFERS(&message);

	for (size_t i = 0; i < lengthof(buffers); i++)
		initStringInfo(buffers[i]);
	return message;
}

void
message_free(LogMessage *message)
{
	StringInfo buffers[] = MESSAGE_BUFFERS(message);

	for (size_t i = 0; i < lengthof(buffers); i++)
		pfree(buffers[i]->data);
}

static EntryFate
take_json_plan(LoggedWorkload *workload, LoggedRun *run, Span text)
{
	JsonCursor json = json_open(text);
	StringInfoData sql;
	StringInfoData parameters;

	initStringInfo(&sql);
	initStringInfo(&parameters);
	json_expect(&json, JSON_TOKEN_OBJECT_START);
	while (json_next_key(&json))
		if (json_key_is(&json, "Query Text"))
			json_take_string(&json, &sql);
		else if (json_key_is(&json, "Query Parameters"))
			json_take_string(&json, &parameters);
		else if (json_key_is(&json, "Plan"))
			run->plan = json_skip(&json);
		else
			json_skip(&json);

	/* A file can also be cut at the end of a line, which leaves the document open. */
	bool open = json.bad && json.lexer->token_terminator == text.end;
	EntryFate fate = run->maybe_cut || open ? ENTRY_CUT : ENTRY_BAD_PLAN;

	if (json_close(&json) && span_starts(run->plan, "{"))
	{
		run->sql = buffer_span(&sql);
		run->parameters = buffer_span(&parameters);
		run->maybe_cut = false;
		fate = sql.len > 0 ? workload_add(workload, run) : ENTRY_NO_STATEMENT;
	}
	pfree(sql.data);
	pfree(parameters.data);
	return fate;
}

/* The statement has no quotes and can span lines.  It ends where its parameters or plan begin. */
static EntryFate
take_text_plan(LoggedWorkload *workload, LoggedRun *run, Span text)
{
	if (!span_skip(&text, "Query Text: "))
		return run->maybe_cut ? ENTRY_CUT : ENTRY_BAD_PLAN;

	Span *part = &run->sql;

	*part = span_next_line(&text);
	while (!span_is_empty(text))
	{
		Span rest = text;
		Span line = span_next_line(&text);

		if (plan_node_figures(line) != NULL)
		{
			/* The statement is whole.  A cut in its plan can only lose counts, or spoil a node. */
			bool maybe_cut = run->maybe_cut;

			run->maybe_cut = false;
			run->plan = rest;

			EntryFate fate = workload_add(workload, run);

			return fate == ENTRY_BAD_PLAN && maybe_cut ? ENTRY_CUT : fate;
		}

		Span parameters = span_trimmed(line);

		if (span_skip(&parameters, "Query Parameters: "))
			*(part = &run->parameters) = parameters;
		else
			part->end = line.end;
	}
	return ENTRY_CUT;
}

/* Notes a change of the session's search path, which decides what its later statements mean. */
static void
follow_session(LoggedSession *session, int pid, Span sql)
{
	StringInfoData path;

	initStringInfo(&path);
	if (follow_search_path(sql, &path))
	{
		pg_free(session->search_path);
		*session = (LoggedSession){pid, pg_strdup(path.len <= MAX_PATH_BYTES ? path.data : "")};
	}
	pfree(path.data);
}

static EntryFate
fate_of(LoggedWorkload *workload, const LogMessage *message)
{
	Span text = buffer_span(&message->text);
	Span detail = buffer_span(&message->detail);
	LoggedRun run = {.role = buffer_span(&message->role), .maybe_cut = message->maybe_cut};

	if (message->database.len > 0 && strcmp(message->database.data, workload->database) != 0)
		return ENTRY_OTHER_DATABASE;

	int pid = (int) Min(span_number(buffer_span(&message->pid)), PG_INT32_MAX);
	LoggedSession *session = &workload->sessions[pid % SESSION_PLACES];

	if (pid > 0 && session->pid == pid)
		run.search_path = text_span(session->search_path);
	if (span_starts(text, "disconnection: ") && session->pid == pid)
		session->pid = 0;
	if (span_skip(&text, "duration: "))
	{
		const char *unit = span_find(text, " ms");

		run.ms = span_number(text);
		text = span_trimmed((Span){unit ? unit + strlen(" ms") : text.end, text.end});
		if (span_skip(&text, "plan:"))
		{
			text = span_trimmed(text);
			return span_starts(text, "{") ? take_json_plan(workload, &run, text)
										  : take_text_plan(workload, &run, text);
		}
		if (span_starts(text, "parse ") || span_starts(text, "bind "))
			return ENTRY_STEP;
	}

	/* An error can quote a user's text, so only the server's own level counts. */
	if (strcmp(message->severity.data, "LOG") != 0)
		return ENTRY_OTHER_MESSAGE;
	if (span_starts(text, "execute fetch from "))
		return ENTRY_STEP;

	const char *colon = span_find(text, ": ");

	if (colon == NULL || (!span_starts(text, "statement: ") && !span_starts(text, "execute ")))
		return message->maybe_cut ? ENTRY_CUT : ENTRY_OTHER_MESSAGE;
	run.sql = span_trimmed((Span){colon + 1, text.end});
	if (span_skip(&detail, "parameters: ") || span_skip(&detail, "Parameters: "))
		run.parameters = detail;
	else if (span_skip(&detail, "prepare: "))
		run.prepare = detail;

	/* If a detail follows, the cut is there, and a list of parameters that is cut is left out. */
	run.maybe_cut &= message->detail.len == 0 && !span_chop(&run.sql, ";");
	if (pid > 0 && !run.maybe_cut)
	{
		follow_session(session, pid, run.sql);
		if (session->pid == pid)
			run.search_path = text_span(session->search_path);
	}
	return workload_add(workload, &run);
}

/* Counts the message, adds its execution if it tells of one, and empties it for the next. */
void
message_take(LoggedWorkload *workload, LogMessage *message)
{
	EntryFate fate = fate_of(workload, message);
	StringInfo buffers[] = MESSAGE_BUFFERS(message);

	workload->entries[fate]++;
	workload->unplaced += fate == ENTRY_USED && message->database.len == 0;
	for (size_t i = 0; i < lengthof(buffers); i++)
		resetStringInfo(buffers[i]);
}
