/* A statement as its text, its raw parse tree and its analyzed one, each leading to the others. */
#ifndef IDXADVISE_REMEDIES_PARSED_H
#define IDXADVISE_REMEDIES_PARSED_H

#include "hypothetical/replan.h"

/*
 * A part of a WHERE or ON clause that has only AND and OR above it.  So it makes no
 * difference whether it is false or null, and every rewrite relies on that.
 */
typedef struct Condition
{
	Expr *expression;
	Node *raw; /* NULL if it is not in the text, as a view's is not */
	Query *query;
	bool in_where;
	bool under_or;
} Condition;

typedef struct Parsed
{
	const char *text;
	int ntokens;
	Token *tokens; /* without comments, and with TOKEN_END last */
	List *raw_nodes;
	ParamListInfo parameters;
	List *queries;    /* the statement and all its subqueries */
	List *conditions; /* an OR comes before its arms; an AND is not listed itself */
	List *tables;     /* OIDs */
} Parsed;

extern Parsed parse_example(const Statement *statement);
extern Node *raw_node_of(const Parsed *parsed, const void *analyzed);
extern const SelectStmt *raw_select_of(const Parsed *parsed, const Query *query);
extern Span raw_span(const Parsed *parsed, const void *raw);
extern const char *raw_text(const Parsed *parsed, const void *raw);
extern const Token *token_at(const Parsed *parsed, const char *position);
extern Span with_parentheses(const Parsed *parsed, Span span);
extern Span subquery_span(const Parsed *parsed, const SubLink *raw);
extern const char *unused_name(const Parsed *parsed, const char *name);

#endif
