/* Takes the profiles that travel with an export. */
#ifndef IDXADVISE_PROFILE_EXPORT_H
#define IDXADVISE_PROFILE_EXPORT_H

#include "search/workload.h"
#include "store/profiles.h"

extern ProfileSet profiles_take(const Evidence *evidence, const List *planned, const Table *advised,
								int nadvised);

#endif
