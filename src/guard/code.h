/* Finds the code of other roles that a statement would run, or has run. */
#ifndef IDXADVISE_GUARD_CODE_H
#define IDXADVISE_GUARD_CODE_H

#include "compat.h"

#include "catalog/objectaddress.h"

#include "base/base.h"

/* One piece of code that belongs neither to the statement's role nor to a superuser. */
typedef struct Code
{
	ObjectAddress object; /* a function, an operator, a relation or a domain */
	Oid owner;
	const char *digest; /* of its owner's name and its definition */
} Code;

/* Start one with only "role" set, and give it to the functions below. */
typedef struct CodeSearch
{
	Oid role;
	Oid reader;           /* whose row security applies, if not the role's: a view's owner */
	List *visited;        /* ObjectAddress */
	List *found;          /* Code */
	bool looks_up_others; /* a function was met that finds further objects by name as it runs */
} CodeSearch;

extern void find_code_in_tree(CodeSearch *search, Node *tree);
extern void find_code_in_function(CodeSearch *search, Oid function);
extern void find_code_in_type(CodeSearch *search, Oid type);
extern void find_code_run_by_writes(CodeSearch *search, Oid relid);
extern Strings code_run_by_plan(const PlannedStmt *plan, ParamListInfo parameters, Oid role);

#endif
