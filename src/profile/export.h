/* Takes the profiles that travel with an export. */
#ifndef IDXADVISE_PROFILE_EXPORT_H
#define IDXADVISE_PROFILE_EXPORT_H

#include "profile/profile.h"
#include "store/profiles.h"

extern ProfileSource *profile_source(void);
extern bool profile_take(Oid relid, const TableProfile *advised, bool with_statistics,
						 RelationProfile *profile);
extern ProfileSet profiles_take(const Evidence *evidence, const List *planned, const Table *advised,
								int nadvised);

#endif
