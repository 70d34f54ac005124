/* Which new connections load the library. */
#ifndef IDXADVISE_CONFIG_WATCH_H
#define IDXADVISE_CONFIG_WATCH_H

#include "compat.h"

#include "base/base.h"

/* New connections to this database. */
typedef struct Watched
{
	bool everyone;          /* by shared_preload_libraries */
	bool database;          /* those of all but the excepted roles */
	Strings roles;          /* watched by a setting of their own */
	Strings excepted_roles; /* whose own setting leaves the library out */
} Watched;

extern const char *watch_set(bool enable, Oid role);
extern Watched who_is_watched(void);

#endif
