/* Plans a statement on Citus's tables as a worker would on their shards. */
#ifndef IDXADVISE_HYPOTHETICAL_ON_SHARD_H
#define IDXADVISE_HYPOTHETICAL_ON_SHARD_H

#include "compat.h"

#include "nodes/params.h"
#include "nodes/parsenodes.h"
#include "nodes/plannodes.h"

extern bool reads_shard_profiles(Query *query);
extern PlannedStmt *plan_on_shard(Query *query, const char *text, int cursor_options,
								  ParamListInfo parameters);

#endif
