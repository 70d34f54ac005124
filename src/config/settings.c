/* Defines the settings.  None needs a restart to be defined: the library can load late. */
#include "config/settings.h"

#include <limits.h>

#include "access/xact.h"
#include "datatype/timestamp.h"
#include "utils/guc.h"

/* Fewer rows than this are read faster than a person can notice, or an index be kept up. */
#define DEFAULT_MIN_ROWS 1000

/* Room for 5,000 long statements, and well within Docker's 64 MB of /dev/shm. */
#define DEFAULT_STORE_KB (24 * 1024)
#define MIN_STORE_KB 256

/* The evidence must fit one jsonb value, which holds 256 MB. */
#define MAX_STORE_KB (128 * 1024)

/* Long enough for a weekly job to have run. */
#define DEFAULT_UNUSED_AFTER (7 * SECS_PER_DAY)

/* Long enough for a monthly job to count. */
#define DEFAULT_MAX_AGE (30 * SECS_PER_DAY)

bool setting_enabled = true;
int setting_min_rows = DEFAULT_MIN_ROWS;
bool setting_keep_values = true;
int setting_store_size = DEFAULT_STORE_KB;
static int setting_unused_after = DEFAULT_UNUSED_AFTER; /* seconds */
static int setting_max_age = DEFAULT_MAX_AGE;           /* seconds */

/* The time before which evidence does not count, by pg_idxadvise.max_age. */
int64
evidence_horizon(void)
{
	if (setting_max_age == 0)
		return DT_NOBEGIN;
	return GetCurrentStatementStartTimestamp() - setting_max_age * USECS_PER_SEC;
}

/* pg_idxadvise.unused_after in microseconds, the unit of timestamps. */
int64
unused_after(void)
{
	return setting_unused_after * USECS_PER_SEC;
}

void
settings_define(void)
{
	DefineCustomBoolVariable("pg_idxadvise.enabled", "Watches statements for wasteful scans.", NULL,
							 &setting_enabled, true, PGC_SUSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("pg_idxadvise.min_rows",
							"Rows that a scan must throw away in one execution to be recorded.",
							"Zero records every filtered scan.", &setting_min_rows,
							DEFAULT_MIN_ROWS, 0, INT_MAX, PGC_SUSET, 0, NULL, NULL, NULL);
	DefineCustomBoolVariable("pg_idxadvise.keep_values",
							 "Keeps the constants, parameters and comments of statements.", NULL,
							 &setting_keep_values, true, PGC_SUSET, 0, NULL, NULL, NULL);
	DefineCustomIntVariable("pg_idxadvise.store_size", "Shared memory for evidence.",
							"Read when the store is first used after the server starts.",
							&setting_store_size, DEFAULT_STORE_KB, MIN_STORE_KB, MAX_STORE_KB,
							PGC_SIGHUP, GUC_UNIT_KB, NULL, NULL, NULL);
	DefineCustomIntVariable("pg_idxadvise.unused_after",
							"Time for which an index must have had no scan to be called unused.",
							NULL, &setting_unused_after, DEFAULT_UNUSED_AFTER, 0, INT_MAX,
							PGC_USERSET, GUC_UNIT_S, NULL, NULL, NULL);
	DefineCustomIntVariable("pg_idxadvise.max_age",
							"Age beyond which evidence no longer counts for advice.",
							"Zero lets all evidence count.", &setting_max_age, DEFAULT_MAX_AGE, 0,
							INT_MAX, PGC_USERSET, GUC_UNIT_S, NULL, NULL, NULL);
	MarkGUCPrefixReserved(LIBRARY_NAME);
}
