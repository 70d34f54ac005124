/* Citus's shards, as members of a family. */
#ifndef IDXADVISE_FAMILIES_CITUS_H
#define IDXADVISE_FAMILIES_CITUS_H

#include "compat.h"

#include "nodes/pg_list.h"

typedef struct Shard
{
	Oid table; /* distributed, reference or local; a partition has shards of its own */
	int64 id;
} Shard;

typedef enum CitusNode
{
	CITUS_ABSENT,
	CITUS_COORDINATOR,
	CITUS_WORKER
} CitusNode;

extern CitusNode citus_node(void);
extern List *all_shards(void);
extern List *shards_of(Oid table);
extern bool is_distributed(Oid table);
extern const char *distribution_column(Oid table);
extern const char *name_on_shard(const char *name, int64 id);
extern Oid shard_relation(const Shard *shard);
extern const Shard *shard_named(const char *schema, const char *name);
extern bool is_shard(Oid relid);
extern const char *distributed_index_name(const char *schema, const char *name);

#endif
