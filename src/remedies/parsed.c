/*
 * Parses a statement's example, and finds its parts in its text.
 *
 * The analyzed tree says what a part means, and its location leads to the raw node.
 * A node knows only where one of its tokens starts.  So the parser is asked where it
 * ends: its text is the run of tokens that parses to an equal node.
 */
#include "remedies/parsed.h"

#include "miscadmin.h"
#include "nodes/nodeFuncs.h"
#include "optimizer/optimizer.h"
#include "parser/parser.h"
#include "utils/lsyscache.h"

#include "guard/guard.h"

/* So many tokens can be added to a node without changing it, as "without time zone" can. */
#define NOISE_TOKENS 4

static bool
collect_raw(Node *node, List **nodes)
{
	if (node == NULL)
		return false;
	*nodes = lappend(*nodes, node);
	return raw_expression_tree_walker(node, collect_raw, nodes);
}

/* Of the node's own token, for the kinds of node that are looked up; else -1. */
static int
own_location(const Node *node)
{
	switch (nodeTag(node))
	{
		case T_A_Expr:
			return ((A_Expr *) node)->location;
		case T_Aggref:
			return ((Aggref *) node)->location;
		case T_BoolExpr:
			return ((BoolExpr *) node)->location;
		case T_CoalesceExpr:
			return ((CoalesceExpr *) node)->location;
		case T_ColumnRef:
			return ((ColumnRef *) node)->location;
		case T_FuncCall:
			return ((FuncCall *) node)->location;
		case T_FuncExpr:
			return ((FuncExpr *) node)->location;
		case T_OpExpr:
			return ((OpExpr *) node)->location;
		case T_ScalarArrayOpExpr:
			return ((ScalarArrayOpExpr *) node)->location;
		case T_SubLink:
			return ((SubLink *) node)->location;
		case T_Var:
			return ((Var *) node)->location;
		default:
			return -1;
	}
}

/* BETWEEN and IN are analyzed into an AND or an OR. */
static bool
is_written_as(const Node *analyzed, const Node *raw)
{
	if (IsA(raw, A_Expr))
		return IsA(analyzed, OpExpr) || IsA(analyzed, ScalarArrayOpExpr) || IsA(analyzed, BoolExpr);
	return IsA(raw, ColumnRef)  ? IsA(analyzed, Var)
		   : IsA(raw, FuncCall) ? IsA(analyzed, FuncExpr) || IsA(analyzed, Aggref)
								: nodeTag(raw) == nodeTag(analyzed);
}

/* Is it the "t" of "(t).name" or "(t).*"?  The server gives its location to those columns. */
static bool
has_field_taken(const Parsed *parsed, const Node *raw)
{
	foreach_ptr (const A_Indirection, taking, IsA(raw, ColumnRef) ? parsed->raw_nodes : NIL)
		if (IsA(taking, A_Indirection) && taking->arg == raw)
			return !IsA(linitial(taking->indirection), A_Indices);
	return false;
}

/* The raw node that an operator, a call, a column or a subquery was made from, or NULL. */
Node *
raw_node_of(const Parsed *parsed, const void *analyzed)
{
	int location = own_location(analyzed);

	foreach_ptr (Node, node, location >= 0 ? parsed->raw_nodes : NIL)
		if (own_location(node) == location && is_written_as(analyzed, node))
			return has_field_taken(parsed, node) ? NULL : node;
	return NULL;
}

static void
add_conditions(Parsed *parsed, Condition condition)
{
	Expr *expression = condition.expression;

	if (expression == NULL)
		return;
	check_stack_depth();
	condition.raw = raw_node_of(parsed, expression);

	bool has_parts = (is_andclause(expression) || is_orclause(expression)) &&
					 (condition.raw == NULL || IsA(condition.raw, BoolExpr));

	if (!has_parts || is_orclause(expression))
		parsed->conditions = lappend(
			parsed->conditions, memcpy(palloc(sizeof(Condition)), &condition, sizeof(Condition)));
	condition.under_or |= is_orclause(expression);
	foreach_ptr (Expr, part, has_parts ? ((BoolExpr *) expression)->args : NIL)
	{
		condition.expression = part;
		add_conditions(parsed, condition);
	}
}

static bool
collect_analyzed(Node *node, Parsed *parsed)
{
	if (node == NULL)
		return false;
	if (IsA(node, RangeTblEntry))
	{
		const RangeTblEntry *entry = (RangeTblEntry *) node;

		if (entry->rtekind == RTE_RELATION &&
			OidIsValid(table_named(get_namespace_name(get_rel_namespace(entry->relid)),
								   get_rel_name(entry->relid))))
			parsed->tables = list_append_unique_oid(parsed->tables, entry->relid);
		return false;
	}
	if (!IsA(node, Query))
		return expression_tree_walker(node, collect_analyzed, parsed);
	parsed->queries = lappend(parsed->queries, node);
	return query_tree_walker((Query *) node, collect_analyzed, parsed, QTW_EXAMINE_RTES_BEFORE);
}

/*
 * Points each use of a WITH query that is not materialized to that query, as if it
 * were written in FROM.  The server leaves the field empty, and this tree is never planned.
 * The levels are the queries around the node, the innermost first.
 */
static bool
link_with_queries(Node *node, List *levels)
{
	RangeTblEntry *entry = (RangeTblEntry *) node;

	if (node == NULL)
		return false;
	if (IsA(node, Query))
		return query_tree_walker((Query *) node, link_with_queries, lcons(node, list_copy(levels)),
								 QTW_EXAMINE_RTES_BEFORE);
	if (!IsA(node, RangeTblEntry))
		return expression_tree_walker(node, link_with_queries, levels);
	if (entry->rtekind != RTE_CTE)
		return false;
	foreach_node (CommonTableExpr, with, list_nth_node(Query, levels, entry->ctelevelsup)->cteList)
		if (strcmp(with->ctename, entry->ctename) == 0 && !with->cterecursive &&
			castNode(Query, with->ctequery)->commandType == CMD_SELECT &&
			(with->ctematerialized == CTEMaterializeDefault
				 ? with->cterefcount == 1
				 : with->ctematerialized == CTEMaterializeNever))
			entry->subquery = (Query *) with->ctequery;
	return false;
}

static void
add_join_conditions(Parsed *parsed, Query *query, Node *node)
{
	check_stack_depth();
	if (IsA(node, FromExpr))
	{
		add_conditions(parsed, (Condition){(Expr *) ((FromExpr *) node)->quals, NULL, query, true});
		foreach_ptr (Node, each, ((FromExpr *) node)->fromlist)
			add_join_conditions(parsed, query, each);
	}
	else if (IsA(node, JoinExpr))
	{
		add_conditions(parsed, (Condition){(Expr *) ((JoinExpr *) node)->quals, NULL, query});
		add_join_conditions(parsed, query, ((JoinExpr *) node)->larg);
		add_join_conditions(parsed, query, ((JoinExpr *) node)->rarg);
	}
}

/* The caller has become the statement's role, and applied its example's settings. */
Parsed
parse_example(const Statement *statement)
{
	Analyzed analyzed = example_analyze(statement, statement->example);
	Parsed parsed = {.text =
						 statement->example->query ? statement->example->query : statement->query,
					 .parameters = analyzed.parameters};
	Tokens tokens = {text_span(parsed.text), !standard_conforming_strings};

	do
		APPEND(parsed.tokens, parsed.ntokens) = token_next_code(&tokens);
	while (parsed.tokens[parsed.ntokens - 1].kind != TOKEN_END);
	collect_raw(linitial_node(RawStmt, raw_parser(parsed.text, RAW_PARSE_DEFAULT))->stmt,
				&parsed.raw_nodes);
	collect_analyzed((Node *) analyzed.queries, &parsed);
	link_with_queries((Node *) analyzed.queries, NIL);

	/* A rule can put a part of the text into several queries, and MERGE hides an outer join. */
	foreach_ptr (Query, query, list_length(analyzed.queries) == 1 ? parsed.queries : NIL)
		if (query->jointree != NULL && query->commandType != CMD_MERGE)
			add_join_conditions(&parsed, query, (Node *) query->jointree);
	return parsed;
}

typedef struct Extent
{
	int first;
	int last;
} Extent;

static bool
widen_extent(Node *node, Extent *extent)
{
	if (node == NULL)
		return false;

	int location = exprLocation(node);

	if (location >= 0)
		*extent = (Extent){Min(extent->first, location), Max(extent->last, location)};
	return raw_expression_tree_walker(node, widen_extent, extent);
}

/* Where the first and the last of the node's located tokens start. */
static Extent
extent_of(const void *raw)
{
	Extent extent = {INT_MAX, -1};

	widen_extent((Node *) raw, &extent);
	return extent;
}

/* A Query has no location, but its LIMIT or OFFSET has, or else its first output column. */
static bool
is_select_of(const SelectStmt *select, const Query *query)
{
	int location = exprLocation(query->limitOffset ? query->limitOffset : query->limitCount);
	Extent extent = extent_of(query->limitOffset ? select->limitOffset : select->limitCount);

	if (location >= 0)
		return extent.first <= location && location <= extent.last;

	/* The columns of a UNION have the locations of its first arm's. */
	if (query->setOperations != NULL || query->targetList == NIL || select->targetList == NIL)
		return false;
	location = exprLocation((Node *) linitial_node(TargetEntry, query->targetList)->expr);
	return location >= 0 &&
		   location == exprLocation(linitial_node(ResTarget, select->targetList)->val);
}

/*
 * NULL if it is not in the text, or has nothing to be found by.  A query within a LIMIT seems
 * to match the outer text too, so the innermost match counts.
 */
const SelectStmt *
raw_select_of(const Parsed *parsed, const Query *query)
{
	const SelectStmt *found = NULL;

	foreach_ptr (const SelectStmt, select, parsed->raw_nodes)
		if (IsA(select, SelectStmt) &&
			list_length(select->sortClause) == list_length(query->sortClause) &&
			is_select_of(select, query))
			found = select;
	return found;
}

/* The first token that ends after the position. */
const Token *
token_at(const Parsed *parsed, const char *position)
{
	const Token *token = parsed->tokens;

	while (token->kind != TOKEN_END && token->span.end <= position)
		token++;
	return token;
}

typedef struct Reparsing
{
	Span span;
	const void *wanted;
	bool same;
} Reparsing;

static void
reparse(void *argument)
{
	Reparsing *reparsing = argument;
	List *statements =
		raw_parser(psprintf("SELECT (%s)", span_text(reparsing->span)), RAW_PARSE_DEFAULT);
	const SelectStmt *select = (SelectStmt *) linitial_node(RawStmt, statements)->stmt;

	reparsing->same = equal(linitial_node(ResTarget, select->targetList)->val, reparsing->wanted);
}

static int
nesting(const Token *token)
{
	return token_is(token, "(") - token_is(token, ")");
}

/* The text of a raw expression, without parentheses around the whole.  An error if it has none. */
Span
raw_span(const Parsed *parsed, const void *raw)
{
	Extent extent = extent_of(raw);
	const Token *first = token_at(parsed, parsed->text + (extent.last >= 0 ? extent.first : 0));
	const Token *found = NULL;
	int depth = 0;

	for (const Token *last = first; last->kind != TOKEN_END && extent.last >= 0 &&
									(found == NULL || last <= found + NOISE_TOKENS);
		 last++)
	{
		/*
		 * Parentheses have no location, so one that closes may have opened before the
		 * first token.
		 */
		depth += nesting(last);
		if (depth < 0 && (found != NULL || first == parsed->tokens || nesting(--first) != 1))
			break;
		depth = Max(depth, 0);

		Reparsing reparsing = {{first->span.start, last->span.end}, raw, false};

		if (depth == 0 && last->span.end > parsed->text + extent.last &&
			guard_try(reparse, &reparsing) == NULL && reparsing.same)
			found = last;
	}
	if (found == NULL)
		ereport(ERROR, errcode(ERRCODE_FEATURE_NOT_SUPPORTED),
				errmsg("a part of the statement was not found in its text"));
	return (Span){first->span.start, found->span.end};
}

const char *
raw_text(const Parsed *parsed, const void *raw)
{
	return span_text(raw_span(parsed, raw));
}

/* The span with the parentheses that are around it alone. */
Span
with_parentheses(const Parsed *parsed, Span span)
{
	const Token *first = token_at(parsed, span.start);
	const Token *last = token_at(parsed, span.end - 1);

	while (first > parsed->tokens && nesting(first - 1) == 1 && nesting(last + 1) == -1)
		span = (Span){(--first)->span.start, (++last)->span.end};
	return span;
}

/* The subquery with which an IN, an ANY or an ALL ends, and its parentheses. */
Span
subquery_span(const Parsed *parsed, const SubLink *raw)
{
	const Token *first = token_at(parsed, parsed->text + raw->location);

	while (first->kind != TOKEN_END && nesting(first) != 1)
		first++;

	const Token *last = first;

	for (int depth = nesting(first); depth > 0; depth += nesting(last))
		last++;
	return (Span){first->span.start, last->span.end};
}

/* A name that the statement does not use. */
const char *
unused_name(const Parsed *parsed, const char *name)
{
	for (const Token *token = parsed->tokens; token->kind != TOKEN_END; token++)
		if (token_is(token, name) || token_is(token, psprintf("\"%s\"", name)))
			return unused_name(parsed, psprintf("%s_", name));
	return name;
}
