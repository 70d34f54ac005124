/* Finds the tables and indexes that are an extension's affair. */
#ifndef IDXADVISE_DROPS_MANAGED_H
#define IDXADVISE_DROPS_MANAGED_H

#include "compat.h"

#include "nodes/pg_list.h"

extern List *managed_relations(void);
extern bool is_managed(const List *managed, Oid relid);

#endif
