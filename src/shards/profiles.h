/* The profiles of shards, which stand in for those of their tables. */
#ifndef IDXADVISE_SHARDS_PROFILES_H
#define IDXADVISE_SHARDS_PROFILES_H

#include "store/profiles.h"

extern ProfileSet shard_profiles_take(void);
extern void shard_profiles_use(const List *sets);

#endif
