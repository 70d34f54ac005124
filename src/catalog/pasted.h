/* Parses SQL that a user passed as an argument.  Nothing is run. */
#ifndef IDXADVISE_CATALOG_PASTED_H
#define IDXADVISE_CATALOG_PASTED_H

#include "compat.h"

#include "nodes/parsenodes.h"

extern bool is_plannable(const Node *statement);
extern const char *pasted_query(const char *sql);
extern IndexStmt *pasted_index(const char *ddl);

#endif
