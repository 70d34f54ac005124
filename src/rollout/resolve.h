/* Decides under which search path the names in a user's CREATE INDEX are looked up. */
#ifndef IDXADVISE_ROLLOUT_RESOLVE_H
#define IDXADVISE_ROLLOUT_RESOLVE_H

#include "compat.h"

#include "nodes/parsenodes.h"

extern bool search_path_misleads(Oid relid, const IndexStmt *raw, const char *ddl);
extern bool has_implicit_operator(Node *node, void *unused);

#endif
