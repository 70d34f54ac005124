/* Evidence of shards, as evidence of their tables. */
#ifndef IDXADVISE_SHARDS_RENAME_H
#define IDXADVISE_SHARDS_RENAME_H

#include "compat.h"

#include "evidence/record.h"

extern bool rename_shards(Record *record);

#endif
