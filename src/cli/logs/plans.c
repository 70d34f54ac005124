/*
 * Turns a plan, in EXPLAIN's text or JSON, into the tree that a snapshot holds.
 *
 * Only the shape, the names and the counts are read.  Conditions are carried as text and never
 * parsed: the extension plans the statement again and lays these counts over its own nodes.
 * Both forms keep just the keys listed here, so that no value can hide in another.
 */
#include "cli/client.h"

#include "cli/common/json.h"
#include "cli/logs/plans.h"
#include "cli/logs/statements.h"

/* Far deeper than the planner's trees, and shallow enough for jsonb's parser. */
#define MAX_PLAN_DEPTH 200

typedef enum PlanKeyKind
{
	PLAN_NAME,
	PLAN_CONDITION,
	PLAN_COUNT
} PlanKeyKind;

static const struct
{
	const char *name;
	PlanKeyKind kind;
} plan_keys[] = {
	{"Filter", PLAN_CONDITION},
	{"Index Cond", PLAN_CONDITION},
	{"Recheck Cond", PLAN_CONDITION},
	{"Rows Removed by Filter", PLAN_COUNT},
	{"Rows Removed by Index Recheck", PLAN_COUNT},
	{"Plan Rows", PLAN_COUNT},
	{"Actual Rows", PLAN_COUNT},
	{"Actual Loops", PLAN_COUNT},
	{"Shared Hit Blocks", PLAN_COUNT},
	{"Shared Read Blocks", PLAN_COUNT},
	{"Node Type", PLAN_NAME},
	{"Parent Relationship", PLAN_NAME},
	{"Relation Name", PLAN_NAME},
	{"Schema", PLAN_NAME},
	{"Alias", PLAN_NAME},
	{"Index Name", PLAN_NAME},
};

/* How a node's line starts, and its "Node Type" if that differs.  The first match counts. */
static const char *const node_types[][2] = {
	{"Nested Loop", "Nested Loop"},  {"HashAggregate", "Aggregate"},
	{"GroupAggregate", "Aggregate"}, {"MixedAggregate", "Aggregate"},
	{"HashSetOp", "SetOp"},          {"SetOp", "SetOp"},
	{"Hash ", "Hash Join"},          {"Merge Append", "Merge Append"},
	{"Merge ", "Merge Join"},        {"Merge", "ModifyTable"},
	{"Insert", "ModifyTable"},       {"Update", "ModifyTable"},
	{"Delete", "ModifyTable"},       {"Custom Scan", "Custom Scan"},
	{"Foreign ", "Foreign Scan"},
};

/* A node of a text plan whose object is still open. */
typedef struct OpenNode
{
	int column; /* of its arrow */
	const char *type;
	int inputs; /* its children so far, less subplans */
	bool has_children;
	bool in_workers; /* the lines that follow are of single workers */
} OpenNode;

typedef struct PlanWriter
{
	StringInfo json;
	bool with_values;
} PlanWriter;

static void
put_key(const PlanWriter *writer, const char *key)
{
	StringInfo json = writer->json;

	appendStringInfo(json, "%s\"%s\": ", json->data[json->len - 1] == '{' ? "" : ", ", key);
}

/* Writes a member if it is one that we keep.  The text leaves out most zeros, so both forms do. */
static void
put_member(const PlanWriter *writer, Span key, Span value)
{
	if (span_is(value, "0") && (span_starts(key, "Rows Removed") || span_starts(key, "Shared")))
		return;
	for (size_t i = 0; i < lengthof(plan_keys); i++)
		if (span_is(key, plan_keys[i].name))
		{
			put_key(writer, plan_keys[i].name);
			if (plan_keys[i].kind == PLAN_COUNT)
				appendStringInfo(writer->json, "%.15g", span_number(value));
			else if (plan_keys[i].kind == PLAN_CONDITION && !writer->with_values)
				json_put_string(writer->json, without_values(value));
			else
				json_put_string(writer->json, value);
		}
}

static void
put_parallel_aware(const PlanWriter *writer)
{
	put_key(writer, "Parallel Aware");
	appendStringInfoString(writer->json, "true");
}

static bool
write_json_node(const PlanWriter *writer, JsonCursor *json, int depth)
{
	bool good = depth < MAX_PLAN_DEPTH && json_accept(json, JSON_TOKEN_OBJECT_START);
	bool typed = false;

	appendStringInfoChar(writer->json, '{');
	while (good && json_next_key(json))
	{
		if (json_key_is(json, "Plans") && json_accept(json, JSON_TOKEN_ARRAY_START))
		{
			put_key(writer, "Plans");
			appendStringInfoChar(writer->json, '[');
			while ((good = write_json_node(writer, json, depth + 1)) &&
				   json_accept(json, JSON_TOKEN_COMMA))
				appendStringInfoString(writer->json, ", ");
			json_expect(json, JSON_TOKEN_ARRAY_END);
			appendStringInfoChar(writer->json, ']');
			continue;
		}
		typed |= json_key_is(json, "Node Type");
		if (json->token == JSON_TOKEN_STRING)
			put_member(writer, text_span(json->key), buffer_span(json->lexer->strval));
		else if (json->token == JSON_TOKEN_NUMBER)
			put_member(writer, text_span(json->key),
					   (Span){json->lexer->token_start, json->lexer->token_terminator});
		else if (json->token == JSON_TOKEN_TRUE && json_key_is(json, "Parallel Aware"))
			put_parallel_aware(writer);
		json_skip(json);
	}
	appendStringInfoChar(writer->json, '}');
	return good && typed;
}

/* If the line is that of a node, returns where its figures begin.  Otherwise NULL. */
const char *
plan_node_figures(Span line)
{
	static const char *const openings[] = {
		" (cost=", " (actual time=", " (actual rows=", " (never executed)"};

	line = span_trimmed(line);
	if (!span_chop(&line, ")"))
		return NULL;
	line.end++;
	for (size_t i = 0; i < lengthof(openings); i++)
	{
		const char *found = span_find(line, openings[i]);

		if (found != NULL)
			return found;
	}
	return NULL;
}

/* Writes the number that follows the label, if the text has it. */
static void
put_figure(const PlanWriter *writer, const char *key, Span text, const char *label)
{
	const char *found = span_find(text, label);

	if (found != NULL)
		put_member(writer, text_span(key), (Span){found + strlen(label), text.end});
}

/* The name that an identifier stands for, in scratch memory.  EXPLAIN quotes any that needs it. */
static Span
unquoted(Token token)
{
	return token.kind == TOKEN_NAME && !token.unterminated ? span_unquoted(token.span) : token.span;
}

/* Writes what follows "on": an index, or a relation or other source of rows with its alias. */
static void
put_target(const PlanWriter *writer, const char *type, Tokens *tokens)
{
	static const char *const not_relations[] = {
		"Subquery", "Function", "Table Function", "Values", "CTE", "WorkTable", "Named Tuplestore"};
	Token name = token_next(tokens);
	Token next = token_next(tokens);
	bool relation = true;

	if (strcmp(type, "Bitmap Index Scan") == 0)
	{
		put_member(writer, text_span("Index Name"), unquoted(name));
		return;
	}
	for (size_t i = 0; i < lengthof(not_relations); i++)
		relation &= !span_starts(text_span(type), not_relations[i]);
	if (token_is(&next, "."))
	{
		put_member(writer, text_span("Schema"), unquoted(name));
		name = token_next(tokens);
		next = token_next(tokens);
	}
	if (relation)
		put_member(writer, text_span("Relation Name"), unquoted(name));
	put_member(writer, text_span("Alias"), unquoted(next.kind == TOKEN_END ? name : next));
}

/* Writes the members that a node's own line gives, and returns its type. */
static const char *
put_heading(const PlanWriter *writer, Span heading, Span figures)
{
	if (span_skip(&heading, "Parallel "))
		put_parallel_aware(writer);
	span_skip(&heading, "Async ");
	span_skip(&heading, "Partial ");
	span_skip(&heading, "Finalize ");

	Tokens tokens = {heading};
	Span title = {heading.start, heading.start};
	Token token;

	while ((token = token_next(&tokens)).kind != TOKEN_END && !token_is(&token, "on") &&
		   !token_is(&token, "using"))
		title.end = token.span.end;
	span_chop(&title, " Backward");

	const char *type = NULL;

	for (size_t i = 0; type == NULL && i < lengthof(node_types); i++)
		if (span_starts(title, node_types[i][0]))
			type = node_types[i][1];
	type = type ? type : span_text(title);
	put_member(writer, text_span("Node Type"), text_span(type));
	if (token_is(&token, "using"))
	{
		put_member(writer, text_span("Index Name"), unquoted(token_next(&tokens)));
		token = token_next(&tokens);
	}
	if (token_is(&token, "on"))
		put_target(writer, type, &tokens);

	const char *actual = span_find(figures, "(actual ");

	put_figure(writer, "Plan Rows", (Span){figures.start, actual ? actual : figures.end}, " rows=");
	if (actual != NULL)
	{
		put_figure(writer, "Actual Rows", (Span){actual, figures.end}, " rows=");
		put_figure(writer, "Actual Loops", (Span){actual, figures.end}, " loops=");
	}
	else if (span_find(figures, "(never executed)") != NULL)
	{
		put_member(writer, text_span("Actual Rows"), text_span("0"));
		put_member(writer, text_span("Actual Loops"), text_span("0"));
	}
	return type;
}

/* Writes a line such as "Filter: (a = 1)".  Local and temporary buffers follow a comma. */
static void
put_property(const PlanWriter *writer, Span line)
{
	const char *colon = span_find(line, ": ");

	if (span_skip(&line, "Buffers: shared"))
	{
		const char *comma = span_find(line, ",");

		line.end = comma ? comma : line.end;
		put_figure(writer, "Shared Hit Blocks", line, " hit=");
		put_figure(writer, "Shared Read Blocks", line, " read=");
	}
	else if (colon != NULL)
		put_member(writer, (Span){line.start, colon}, (Span){colon + strlen(": "), line.end});
}

/* The text has no "Parent Relationship", but the order of a node's inputs gives it. */
static const char *
next_input(OpenNode *parent)
{
	if (strstr(parent->type, "Append") != NULL || strcmp(parent->type, "BitmapAnd") == 0 ||
		strcmp(parent->type, "BitmapOr") == 0)
		return "Member";
	if (strcmp(parent->type, "Subquery Scan") == 0)
		return "Subquery";
	return parent->inputs++ == 0 ? "Outer" : "Inner";
}

/* Closes the nodes, other than the first "keep", whose arrows are at or right of the column. */
static int
close_nodes(const PlanWriter *writer, const OpenNode *open, int depth, int keep, int column)
{
	for (; depth > keep && open[depth - 1].column >= column; depth--)
		appendStringInfoString(writer->json, open[depth - 1].has_children ? "]}" : "}");
	return depth;
}

/*
 * A node's properties come before its children, so the tree is written as it is read.  Columns are
 * only compared with each other, and the root's is not used, since pasting often trims that line.
 */
static bool
write_text_plan(const PlanWriter *writer, Span plan)
{
	OpenNode open[MAX_PLAN_DEPTH];
	int depth = 0;
	const char *subplan = NULL; /* the kind of the next node, if a label has said it */

	while (!span_is_empty(plan))
	{
		Span whole = span_next_line(&plan);
		Span line = span_trimmed(whole);
		int column = (int) (line.start - whole.start);
		const char *figures = plan_node_figures(line);

		if (figures != NULL && (span_skip(&line, "->") || depth == 0))
		{
			depth = close_nodes(writer, open, depth, 1, column);
			if (depth == MAX_PLAN_DEPTH)
				return false;

			OpenNode *parent = depth > 0 ? &open[depth - 1] : NULL;

			if (parent != NULL)
				appendStringInfoString(writer->json,
									   parent->has_children ? ", " : ", \"Plans\": [");
			appendStringInfoChar(writer->json, '{');
			open[depth++] =
				(OpenNode){column, put_heading(writer, span_trimmed((Span){line.start, figures}),
											   (Span){figures, line.end})};
			if (parent != NULL)
			{
				parent->has_children = true;
				put_member(writer, text_span("Parent Relationship"),
						   text_span(subplan ? subplan : next_input(parent)));
			}
			subplan = NULL;
		}
		else if (depth == 0 || span_starts(line, "->"))
			return false; /* a line that was wrapped or cut, which would misplace what follows */
		else if (span_starts(line, "Planning") || span_starts(line, "JIT:"))
			break;
		else if (span_starts(line, "SubPlan ") || span_starts(line, "InitPlan ") ||
				 span_starts(line, "CTE "))
		{
			/* A subplan's arrow is right of its label, and so of its elder siblings' arrows. */
			depth = close_nodes(writer, open, depth, 1, column);
			subplan = span_starts(line, "SubPlan ") ? "SubPlan" : "InitPlan";
		}
		else if (span_starts(line, "Worker "))
			open[depth - 1].in_workers = true;
		else if (!open[depth - 1].in_workers && !open[depth - 1].has_children)
			put_property(writer, line);
	}
	close_nodes(writer, open, depth, 0, 0);
	return depth > 0;
}

/* Appends the tree.  Returns false if the plan is malformed, and leaves a part of it appended. */
bool
plan_write(Span plan, bool with_values, StringInfo json)
{
	PlanWriter writer = {json, with_values};

	if (!span_starts(plan, "{"))
		return write_text_plan(&writer, plan);

	JsonCursor cursor = json_open(plan);
	bool good = write_json_node(&writer, &cursor, 0);

	return json_close(&cursor) && good;
}
