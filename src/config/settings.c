/* Defines the settings.  None needs a restart to be defined: the library can load late. */
#include "config/settings.h"

#include <limits.h>

#include "access/xact.h"
#include "datatype/timestamp.h"
#include "utils/guc.h"
#include "utils/varlena.h"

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
char *setting_tenant_schemas = NULL;
static int setting_unused_after = DEFAULT_UNUSED_AFTER; /* seconds */
static int setting_max_age = DEFAULT_MAX_AGE;           /* seconds */

static void (*on_new_tenants)(void) = NULL;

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

/* LIKE would raise its error for a last backslash only later, and only for some names. */
static bool
check_tenant_schemas(char **value, void **extra, GucSource source)
{
	List *patterns;

	if (!SplitGUCList(pstrdup(*value), ',', &patterns))
	{
		GUC_check_errdetail("Give LIKE patterns with commas between them.");
		return false;
	}
	foreach_ptr (char, pattern, patterns)
		for (const char *p = pattern; *p != '\0'; p++)
			if (*p == '\\' && *++p == '\0')
			{
				GUC_check_errdetail("The pattern \"%s\" ends with the escape character.", pattern);
				return false;
			}
	return true;
}

static void
assign_tenant_schemas(const char *value, void *extra)
{
	if (setting_tenant_schemas != NULL && strcmp(value, setting_tenant_schemas) != 0)
		on_new_tenants();
}

/* The function is called when pg_idxadvise.tenant_schemas changes, even outside a transaction. */
void
settings_define(void (*tenants_changed)(void))
{
	on_new_tenants = tenants_changed;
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
	DefineCustomStringVariable("pg_idxadvise.tenant_schemas",
							   "LIKE patterns for the schemas that hold one tenant each.",
							   "Tables of one name and definition in them are advised on together.",
							   &setting_tenant_schemas, "", PGC_SUSET, GUC_LIST_INPUT,
							   check_tenant_schemas, assign_tenant_schemas, NULL);
	MarkGUCPrefixReserved(LIBRARY_NAME);
}
