/* The evidence that the caller may see. */
#ifndef IDXADVISE_ADVISE_VISIBLE_H
#define IDXADVISE_ADVISE_VISIBLE_H

#include "compat.h"

#include "model/record.h"

extern bool record_is_visible(Record *record);
extern Evidence visible_evidence(const char *database, TimestampTz since);
extern List *statements_on_table(const Evidence *evidence, Oid relid);

#endif
