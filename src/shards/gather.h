/* The evidence of a whole Citus cluster, or else of this server. */
#ifndef IDXADVISE_SHARDS_GATHER_H
#define IDXADVISE_SHARDS_GATHER_H

#include "compat.h"

#include "utils/jsonb.h"

#include "evidence/record.h"

/* The subjects of idx_advice_shards() that shard_evidence answers. */
#define ABOUT_EVIDENCE "evidence"
#define ABOUT_PROFILES "profiles"

extern Jsonb *shard_evidence(bool with_profiles, bool watched);
extern void cluster_profiles(void);
extern Evidence cluster_evidence(const char *database, TimestampTz since, bool with_profiles);

#endif
