/* Defines the settings.  None needs a restart to be defined: the library can load late. */
#include "settings.h"

#include <limits.h>

#include "utils/guc.h"

/* Fewer rows than this are read faster than a person can notice, or an index be kept up. */
#define DEFAULT_MIN_ROWS 1000

/* Room for 5,000 long statements, and well within Docker's 64 MB of /dev/shm. */
#define DEFAULT_STORE_KB (24 * 1024)
#define MIN_STORE_KB 256

/* The evidence must fit one jsonb value, which holds 256 MB. */
#define MAX_STORE_KB (128 * 1024)

bool setting_enabled = true;
int setting_min_rows = DEFAULT_MIN_ROWS;
bool setting_keep_values = true;
int setting_store_size = DEFAULT_STORE_KB;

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
	MarkGUCPrefixReserved(LIBRARY_NAME);
}
