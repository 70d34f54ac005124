/* Rules out the indexes that would fail to build, fail later, or change a result. */
#ifndef IDXADVISE_ADVISE_UNBUILDABLE_H
#define IDXADVISE_ADVISE_UNBUILDABLE_H

#include "profile/profile.h"

extern bool rule_out_unbuildable(TableProfile *table, const IndexDef *index);
extern bool index_is_unchecked(const IndexDef *index);
extern const char *trigram_hazard(const TableProfile *table, const Key *key);

#endif
