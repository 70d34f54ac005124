/*
 * Writes a function's statement with $n in place of its variables, so that it can
 * be planned outside the function.
 *
 * Only the parser knows which names are variables: a plan has lost their places,
 * and the parameters of a cursor or an SQL function do not have their names.  So
 * the places are noted whenever such a statement is parsed, under a hash of its
 * source text, and are looked up if an execution becomes an example.
 */
#include "observe/variables.h"

#include "common/hashfn.h"
#include "nodes/nodeFuncs.h"
#include "tcop/utility.h"
#include "utils/hsearch.h"
#include "utils/memutils.h"

/* Past this the notes start anew, and the statements parsed before cannot be planned. */
#define MAX_NOTES_BYTES ((Size) 2 * 1024 * 1024)

/* One mention of a variable. */
typedef struct Mention
{
	int location;
	int paramid;
	Oid type;
	int field_taken; /* a field is selected from it; an int, so that there is no padding */
} Mention;

/* One statement as it was parsed.  Two functions can have one text, and number it differently. */
typedef struct ParseNote
{
	int start;
	int end;
	int may_be_expression; /* it is PL/pgSQL's, which runs expressions as queries */
	int nmentions;
	Mention mentions[FLEXIBLE_ARRAY_MEMBER];
} ParseNote;

typedef struct SourceNotes
{
	uint64 hash;
	List *parses; /* ParseNote */
} SourceNotes;

static MemoryContext notes_memory = NULL;
static HTAB *notes = NULL;

/* Never 0. */
uint64
source_hash(Span source)
{
	return hash_bytes_extended((const unsigned char *) source.start, span_length(source), 0) | 1;
}

/* Appends a Mention to the buffer for each variable. */
static bool
find_mentions(Node *node, StringInfo buffer)
{
	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, find_mentions, buffer, 0);

	const Param *parameter =
		(Param *) (IsA(node, FieldSelect) ? (Node *) ((FieldSelect *) node)->arg : node);

	if (!IsA(parameter, Param))
		return expression_tree_walker(node, find_mentions, buffer);
	if (parameter->paramkind == PARAM_EXTERN && parameter->location >= 0)
	{
		Mention mention = {parameter->location, parameter->paramid, parameter->paramtype,
						   IsA(node, FieldSelect)};

		appendBinaryStringInfo(buffer, (char *) &mention, sizeof(mention));
	}
	return false;
}

static Size
note_size(const ParseNote *note)
{
	return sizeof(ParseNote) + sizeof(Mention) * note->nmentions;
}

static void
keep_note(uint64 hash, const ParseNote *note)
{
	bool found;

	if (notes_memory == NULL)
		notes_memory =
			AllocSetContextCreate(TopMemoryContext, "pg_idxadvise variables", ALLOCSET_SMALL_SIZES);
	if (notes == NULL || MemoryContextMemAllocated(notes_memory, true) > MAX_NOTES_BYTES)
	{
		HASHCTL control = {
			.keysize = sizeof(uint64), .entrysize = sizeof(SourceNotes), .hcxt = notes_memory};

		notes = NULL;
		MemoryContextReset(notes_memory);
		notes = hash_create("pg_idxadvise variables", 16, &control,
							HASH_ELEM | HASH_BLOBS | HASH_CONTEXT);
	}

	SourceNotes *source = hash_search(notes, &hash, HASH_ENTER, &found);

	if (!found)
		source->parses = NIL;
	foreach_ptr (ParseNote, each, source->parses)
		if (note_size(each) == note_size(note) && memcmp(each, note, note_size(note)) == 0)
			return;

	MemoryContext callers = MemoryContextSwitchTo(notes_memory);

	source->parses =
		lappend(source->parses, memcpy(palloc(note_size(note)), note, note_size(note)));
	MemoryContextSwitchTo(callers);
}

/* For a statement of a function that has just been analyzed. */
void
variables_note(const ParseState *state, Query *query)
{
	int start = Max(query->stmt_location, 0);
	ParseNote head = {start, query->stmt_len > 0 ? start + query->stmt_len : INT_MAX,
					  state->p_pre_columnref_hook != NULL, 0};
	StringInfoData buffer;

	if (query->commandType == CMD_UTILITY)
		query = UtilityContainsQuery(query->utilityStmt);
	if (query == NULL || state->p_sourcetext == NULL ||
		(query->rtable == NIL && !query->hasSubLinks))
		return; /* it scans no table */
	initStringInfo(&buffer);
	appendBinaryStringInfo(&buffer, (char *) &head, sizeof(head));
	find_mentions((Node *) query, &buffer);

	ParseNote *note = (ParseNote *) buffer.data;

	/* A query in parentheses has a range table; an expression that starts with one has none. */
	note->may_be_expression &= state->p_sourcetext[0] != '(' || query->rtable == NIL;
	note->nmentions = (int) ((buffer.len - sizeof(head)) / sizeof(Mention));
	keep_note(source_hash(text_span(state->p_sourcetext)), note);
	pfree(buffer.data);
}

static bool
fits_parameters(const ParseNote *note, ParamListInfo parameters)
{
	for (const Mention *mention = note->mentions; mention < note->mentions + note->nmentions;
		 mention++)
		if (parameters == NULL || mention->paramid > parameters->numParams ||
			parameters->params[mention->paramid - 1].ptype != mention->type)
			return false;
	return true;
}

static const Mention *
mention_at(const ParseNote *note, int location)
{
	for (int i = 0; i < note->nmentions; i++)
		if (note->mentions[i].location == location)
			return &note->mentions[i];
	return NULL;
}

/*
 * Moves past the rest of a dotted name, as in block.record.field.  PL/pgSQL makes
 * one parameter of all of it.  An SQL function selects the field from its
 * argument, so there the last name stays; unless the selection follows the name,
 * as in (f.argument).field or f.argument.*.
 */
static void
skip_dotted_name(Tokens *tokens, bool field_taken)
{
	Tokens before_last = *tokens;

	for (Tokens ahead = *tokens; token_accept(&ahead, ".");)
	{
		if (token_accept(&ahead, "*"))
			return;
		token_next_code(&ahead);
		before_last = *tokens;
		*tokens = ahead;
	}

	Tokens ahead = *tokens;

	if (field_taken && !(token_accept(&ahead, ")") && token_accept(&ahead, ".")))
		*tokens = before_last;
}

/* For PL/pgSQL's expression or assignment, moves to the expression.  False for a query. */
static bool
skip_to_expression(Tokens *tokens, const ParseNote *note, const char *origin)
{
	static const char *const commands[] = {"select", "with",   "values", "table", "insert",
										   "update", "delete", "merge",  NULL};
	Tokens ahead = *tokens;
	Token first = token_next_code(&ahead);

	if (token_is_any(&first, commands))
		return false;

	/* The target of an assignment is no parameter, as the left side of a comparison is. */
	if ((first.kind == TOKEN_WORD || first.kind == TOKEN_NAME) &&
		mention_at(note, (int) (first.span.start - origin)) == NULL)
	{
		skip_dotted_name(&ahead, false);
		token_accept(&ahead, ":");
		if (token_accept(&ahead, "="))
			*tokens = ahead;
	}
	return true;
}

/* The origin is where the note's locations count from. */
static char *
replace_mentions(const Execution *execution, const ParseNote *note, const char *origin)
{
	Tokens tokens = {execution->text, execution->backslashes};
	StringInfoData text;

	initStringInfo(&text);
	if (note->may_be_expression && skip_to_expression(&tokens, note, origin))
		appendStringInfoString(&text,
							   isspace((unsigned char) *tokens.rest.start) ? "SELECT" : "SELECT ");

	const char *copied = tokens.rest.start;

	for (Token token; (token = token_next_code(&tokens)).kind != TOKEN_END;)
	{
		const Mention *mention = mention_at(note, (int) (token.span.start - origin));

		if (mention == NULL)
			continue;
		appendBinaryStringInfo(&text, copied, (int) (token.span.start - copied));
		appendStringInfo(&text, "$%d", mention->paramid);
		skip_dotted_name(&tokens, mention->field_taken);
		copied = tokens.rest.start;
	}
	appendBinaryStringInfo(&text, copied, (int) (execution->text.end - copied));
	return text.data;
}

/*
 * The text to plan for an execution whose parameters have been taken.  NULL if
 * that is its own text, or if the notes do not tell which names are variables.
 */
const char *
variables_replaced(const Execution *execution)
{
	const Source *source = &execution->source;
	const char *origin = source->text.start - source->omitted;
	int end = (int) (execution->text.end - origin);
	const char *replaced = NULL;

	if (!execution->nested || notes == NULL)
		return NULL;

	uint64 hash = source->hash != 0 ? source->hash : source_hash(source->text);
	const SourceNotes *known = hash_search(notes, &hash, HASH_FIND, NULL);

	foreach_ptr (const ParseNote, note, known ? known->parses : NIL)
	{
		if (end <= note->start || end > note->end ||
			!fits_parameters(note, execution->how.parameters))
			continue;

		const char *text = replace_mentions(execution, note, origin);

		if (replaced != NULL && strcmp(replaced, text) != 0)
			return NULL;
		replaced = text;
	}
	return text_compare(replaced, span_text(execution->text)) == 0 ? NULL : replaced;
}
