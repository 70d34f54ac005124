/* Tries a table's keys on its rows. */
#ifndef IDXADVISE_PROFILE_INSPECT_H
#define IDXADVISE_PROFILE_INSPECT_H

#include "profile/profile.h"

/* An entry holds 2,704 bytes; this leaves some for its header and its narrow keys. */
#define WIDEST_ENTRY 2500

extern void inspect_keys(TableProfile *table, const List *keys);

#endif
