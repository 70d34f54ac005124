/* Turns the server's conditions into quals. */
#ifndef IDXADVISE_DESCRIBE_QUALS_H
#define IDXADVISE_DESCRIBE_QUALS_H

#include "describe/keys.h"

#include "nodes/params.h"

/* A PARAM_EXEC parameter with this number stands for a column of a joined table. */
#define JOINED_PARAMETER (-1)

/* A longer value is not kept. */
#define MAX_VALUE_BYTES 1024

/* How a statement was run, as far as that bears on its quals. */
typedef struct Circumstances
{
	ParamListInfo parameters; /* without hooks; may be NULL */
	bool unknown_parameters;  /* it has others, which could not be read */
	bool assume_prefix;       /* its pattern was not kept, but was seen to start with fixed text */
	bool all_methods;         /* fill in Qual.other_keys, which only advising needs */
} Circumstances;

typedef enum Wildcards
{
	WILDCARDS_NONE, /* not a pattern operator */
	WILDCARDS_LIKE,
	WILDCARDS_REGEX,
	WILDCARDS_CASELESS
} Wildcards;

/* A boolean test's Qual.op, by BoolTestType up to IS_NOT_FALSE. */
extern const char *const boolean_tests[];

extern Wildcards operator_wildcards(Oid op);
extern bool pattern_has_prefix(const Const *pattern, Wildcards wildcards);
extern bool has_joined_column(Node *node, void *unused);
extern char *value_text(Datum value, Oid type);
extern Node *fold_with_parameters(ParamListInfo parameters, Node *expression);
extern Expr *unknown_value(Oid type);
extern Qual qual_describe(const Subject *subject, Expr *condition, const Circumstances *how);

#endif
