/* An index's definition, exactly enough to write it out again or to call two the same. */
#ifndef IDXADVISE_ROLLOUT_DEFINITION_H
#define IDXADVISE_ROLLOUT_DEFINITION_H

#include "describe/user_sql.h"

typedef struct Definition
{
	IndexDef index;
	const char *predicate; /* SQL, or NULL */
	const char *tuning;    /* the options that change what a search costs */
	const char *signature; /* equal for equal indexes, on a table and on its partitions */
} Definition;

/* For both, the caller has called guard_fix_deparsing(). */
extern Definition definition_of_index(const Subject *subject, Oid indexid);
extern Definition definition_of_statement(const Subject *subject, const IndexStmt *raw,
										  const IndexParts *parts);
extern List *storage_options(Oid indexid);
extern const char *deparse_options(List *options);

#endif
