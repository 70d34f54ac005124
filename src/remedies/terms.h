/* The columns, values and comparisons in a parsed statement, and what the schema says of them. */
#ifndef IDXADVISE_REMEDIES_TERMS_H
#define IDXADVISE_REMEDIES_TERMS_H

#include "compat.h"

#include "access/stratnum.h"

#include "remedies/parsed.h"

/* A column of a table, however many subqueries it came through. */
typedef struct TableColumn
{
	Oid relid; /* InvalidOid if the expression is no such column */
	AttrNumber number;
} TableColumn;

/* An operand, with the raw node from which its text can be had. */
typedef struct Term
{
	Expr *expression;
	Node *raw;
} Term;

/* "key operator value", whichever way round it is written. */
typedef struct KeyComparison
{
	Term key;
	StrategyNumber strategy; /* in the default B-tree operator family of the key's type */
	Term value;              /* the same for every row of its query, and not volatile */
	Oid collation;
	bool any; /* the value is an array, as in "= ANY ($1)" */
} KeyComparison;

/* A comparison of a bare column with values, as the statistics and the sample take it. */
typedef struct ColumnQual
{
	const Var *column; /* NULL if the condition is none, or is under an OR */
	StrategyNumber strategy;
	Node *expression; /* with the column at SUBJECT_VARNO, and the example's values */
} ColumnQual;

/* One of + - * /, between a value and an expression that is none. */
typedef struct Operation
{
	char sign;
	Expr *key;
	Term value;
	bool value_first;
} Operation;

extern TableColumn column_of(const Query *query, Expr *expression);
extern bool is_never_null(const Query *query, Expr *expression, bool after_where);
extern bool is_repeatable(const void *expression);
extern bool is_value(Expr *expression);
extern const Const *literal_of(Expr *expression);
extern const Const *assumed_value(const Parsed *parsed, Expr *expression, const char **unless);
extern const char *parameter_sql(const Param *parameter);
extern const char *builtin_name(const Expr *expression);
extern bool is_min_or_max(const Expr *expression);
extern const char *type_sql(Oid type);
extern const char *enclosed_text(const Parsed *parsed, const Node *raw);
extern const char *term_sql(const Parsed *parsed, Term term);
extern bool is_integer_type(Oid type);
extern bool compares_bytes(Oid collation);
extern bool operation_of(const Parsed *parsed, Expr *expression, Operation *operation);
extern List *comparisons_of(const Parsed *parsed, Expr *condition);
extern ColumnQual column_qual(const Parsed *parsed, const Condition *condition);

#endif
