/*
 * Reads statements, each followed by its EXPLAIN, as people paste them from psql.
 *
 * Such a file has no grammar.  A statement begins at a line that starts with one of SQL's verbs,
 * and a plan at the line of its first node, or at the bracket of its JSON.  Prompts and borders
 * are taken off, and all else, such as prose, is passed over.  A statement with no plan counts as
 * one execution.
 */
#include "cli/client.h"

#include "cli/common/json.h"
#include "cli/logs/formats.h"
#include "cli/logs/plans.h"
#include "cli/logs/statements.h"

/* Each EXECUTE searches the PREPAREs, so only the latest are kept. */
#define MAX_PREPARES_BYTES (64 * 1024)

#define MAX_PASTED_BYTES (256 * 1024)

typedef struct Paste
{
	LoggedWorkload *workload;
	StringInfoData sql;
	bool sql_open; /* the next line may continue it */
	StringInfoData plan;
	StringInfoData prepares;
	StringInfoData search_path;
	int64 began; /* the first line of the statement or plan in hand */
} Paste;

/* Takes off a prompt such as "shop=# " or "shop(*> ".  Returns its mark, or 0 if there is none. */
static char
skip_prompt(Span *line)
{
	const char *p = line->start;

	while (p < line->end && *p != ' ' && *p != '#' && *p != '>')
		p++;
	if (p == line->end || *p == ' ' || (p + 1 < line->end && p[1] != ' '))
		return 0;

	const char *mark = p - line->start > 2 && (p[-1] == '*' || p[-1] == '!') ? p - 2 : p - 1;

	if (p - line->start < 2 || strchr("=-('\"$", *mark) == NULL ||
		!isalnum((unsigned char) mark[-1]))
		return 0;
	line->start = Min(p + 2, line->end);
	return *mark;
}

/* Takes off what psql's borders and its marks of continued lines, or pgAdmin's quotes, add. */
static Span
without_frame(Span line)
{
	Span inner = span_trimmed(line);

	if (span_skip(&inner, "|") || span_skip(&inner, "│") || span_skip(&inner, "║"))
		(void) (span_chop(&inner, "|") || span_chop(&inner, "│") || span_chop(&inner, "║"));
	else if (span_starts(line, "\"") && span_skip(&inner, "\""))
		span_chop(&inner, "\"");
	else
		inner.start = line.start;
	if (!span_is_empty(span_trimmed(inner)))
		inner.end = span_trimmed(inner).end;
	(void) (span_chop(&inner, "+") || span_chop(&inner, "↵"));
	return inner;
}

bool
pasted_starts(Span line)
{
	return span_is(span_trimmed(without_frame(line)), "QUERY PLAN");
}

/* A rule above or below a table, in any of psql's line styles, or a fence of Markdown. */
static bool
is_rule(Span line)
{
	static const char *const rules[] = {"---", "+--", "───", "═══", "┌", "├", "└", "╔", "╚", "```"};

	for (size_t i = 0; i < lengthof(rules); i++)
		if (span_starts(line, rules[i]))
			return true;
	return false;
}

/* psql answers a write with its verb and counts, as in "INSERT 0 1". */
static bool
is_command_tag(Span line)
{
	bool counted = false;

	while (line.start < line.end && isupper((unsigned char) *line.start))
		line.start++;
	for (; line.start < line.end && strchr(" 0123456789", *line.start) != NULL; line.start++)
		counted = true;
	return counted && span_is_empty(line);
}

/* Prose can start with a verb too, but then tends to end as a heading does. */
static bool
starts_statement(Span line)
{
	static const char *const verbs[] = {"select",  "with",    "insert",  "update",
										"delete",  "merge",   "set",     "explain",
										"prepare", "execute", "declare", "reset"};

	while (span_skip(&line, "("))
		continue;
	for (size_t i = 0; i < lengthof(verbs); i++)
		if (starts_with_words(line, verbs[i]))
			return !span_chop(&line, ":") && !span_is(line, "SET") && !span_is(line, "RESET") &&
				   !span_is(line, "PREPARE") && !is_command_tag(line);
	return false;
}

/* Does the text end with a semicolon, or with psql's \g, outside all quotes? */
static bool
is_ended(StringInfo sql, Span last_line)
{
	Token last = {TOKEN_END};

	if (span_chop(&last_line, "\\g"))
	{
		sql->len = (int) (strrchr(sql->data, '\\') - sql->data);
		return true;
	}
	if (span_find(last_line, ";") == NULL)
		return false;

	Tokens tokens = {buffer_span(sql)};

	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;)
		last = token;
	return token_is(&last, ";");
}

/* Remembers what later statements depend on. */
static void
note_session(Paste *paste)
{
	follow_search_path(buffer_span(&paste->sql), &paste->search_path);
	for (Span rest = buffer_span(&paste->sql); !span_is_empty(rest);)
	{
		Span sql = next_statement(&rest);

		if (!starts_with_words(sql, "prepare"))
			continue;
		if (paste->prepares.len > MAX_PREPARES_BYTES)
			resetStringInfo(&paste->prepares);
		appendStringInfo(&paste->prepares, "%.*s\n;", span_length(sql), sql.start);
	}
}

/* Finds the tree and the time in the array that EXPLAIN (FORMAT JSON) prints. */
static bool
read_json_plan(LoggedRun *run)
{
	JsonCursor json = json_open(run->plan);

	json_expect(&json, JSON_TOKEN_ARRAY_START);
	json_expect(&json, JSON_TOKEN_OBJECT_START);
	while (json_next_key(&json))
		if (json_key_is(&json, "Plan"))
			run->plan = json_skip(&json);
		else if (json_key_is(&json, "Execution Time"))
			run->ms = span_number(json_skip(&json));
		else
			json_skip(&json);
	json_expect(&json, JSON_TOKEN_ARRAY_END);
	return json_close(&json) && span_starts(run->plan, "{");
}

/* Adds the statement and the plan in hand, if there is either. */
static void
finish(Paste *paste)
{
	static const char label[] = "Execution Time: ";

	if (paste->sql.len + paste->plan.len == 0)
		return;
	note_session(paste);

	LoggedRun run = {buffer_span(&paste->sql), .search_path = buffer_span(&paste->search_path),
					 .prepare = buffer_span(&paste->prepares), .plan = buffer_span(&paste->plan)};
	const char *time = span_find(run.plan, label);
	EntryFate fate = paste->sql.len == 0 ? ENTRY_NO_STATEMENT : ENTRY_USED;

	if (time != NULL)
		run.ms = span_number((Span){time + strlen(label), run.plan.end});
	if (span_starts(span_trimmed(run.plan), "[") && !read_json_plan(&run))
		fate = ENTRY_BAD_PLAN;
	paste->workload->entries[fate == ENTRY_USED ? workload_add(paste->workload, &run) : fate]++;
	resetStringInfo(&paste->sql);
	resetStringInfo(&paste->plan);
}

/* Does the line, which is not blank, still belong to the plan in hand? */
static bool
continues_plan(const Paste *paste, Span line)
{
	if (is_rule(line) || (span_starts(line, "(") && span_find(line, " row") != NULL))
		return false;
	if (span_starts(span_trimmed(buffer_span(&paste->plan)), "["))
		return strchr("\"[]{}", *line.start) != NULL;
	if (plan_node_figures(line) != NULL)
		return span_starts(line, "->");

	/* A plan has lines such as "Merge Cond: ..." and "Update on t_1". */
	return !starts_statement(line) || span_starts(line, "Merge Cond") ||
		   span_find((Span){line.start, Min(line.start + strlen("Update on "), line.end)}, " on ");
}

static void
add_line(StringInfo buffer, Span line)
{
	append_span(buffer, line);
	appendStringInfoChar(buffer, '\n');
}

static void
read_line(Paste *paste, Span line, int64 number)
{
	char prompt = skip_prompt(&line);
	Span framed = without_frame(line);
	Span bare = span_trimmed(framed);

	/* Mail and editors can put blank lines anywhere, so they end nothing. */
	if (span_is_empty(span_trimmed(line)) || (span_is_empty(bare) && !paste->sql_open))
		return;
	if (paste->plan.len > 0)
	{
		if (!prompt && continues_plan(paste, bare))
		{
			add_line(&paste->plan, framed);
			return;
		}
		finish(paste);
	}
	if (!prompt && (plan_node_figures(bare) != NULL || (span_is(bare, "[") && !paste->sql_open)))
	{
		paste->sql_open = false;
		add_line(&paste->plan, framed);
		paste->began = number;
		return;
	}

	/* Inside a statement, a line of dashes is a comment. */
	if (prompt == '=' || pasted_starts(line) || (is_rule(bare) && !span_starts(bare, "---")))
		paste->sql_open = false;
	if (!paste->sql_open && starts_statement(span_trimmed(line)))
	{
		finish(paste);
		paste->sql_open = true;
		paste->began = number;
	}
	if (paste->sql_open)
	{
		add_line(&paste->sql, line);
		paste->sql_open = !is_ended(&paste->sql, span_trimmed(line));
	}
}

void
pasted_read(LineReader *lines, LoggedWorkload *workload)
{
	Paste paste = {workload};
	StringInfo buffers[] = {&paste.sql, &paste.plan, &paste.prepares, &paste.search_path};
	Span line;

	for (size_t i = 0; i < lengthof(buffers); i++)
		initStringInfo(buffers[i]);
	while (lines_next(lines, &line))
	{
		read_line(&paste, line, lines->number);

		/* An open quote would have each later line scan all before it again. */
		if (paste.sql_open && paste.sql.len > MAX_PASTED_BYTES)
			lines_refuse(lines, paste.began, "the statement is longer than 256 kB, or has no end");
		lines_fit(lines, paste.began, &paste.plan);
	}
	if (lines->error == NULL)
		finish(&paste);
	for (size_t i = 0; i < lengthof(buffers); i++)
		pfree(buffers[i]->data);
}
