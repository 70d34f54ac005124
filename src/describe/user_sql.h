/* Parses SQL that a user passed as an argument.  The statement is never run. */
#ifndef IDXADVISE_DESCRIBE_USER_SQL_H
#define IDXADVISE_DESCRIBE_USER_SQL_H

#include "compat.h"

#include "nodes/parsenodes.h"

#include "describe/indexes.h"

extern bool is_plannable(const Node *statement);
extern const char *parse_user_query(const char *sql);
extern IndexStmt *parse_user_index(const char *ddl);
extern IndexParts analyze_user_index(Oid relid, const IndexStmt *raw, const char *ddl);

#endif
