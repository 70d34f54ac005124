/*
 * Reads the server's own count of the pages that this database has touched.
 *
 * That count runs from whenever the statistics were last reset.  Each record notes it at its
 * creation, so that a report can set the recorded pages against those of the same period.
 */
#include "store/database_pages.h"

#include "miscadmin.h"
#include "utils/pgstat_internal.h"

/*
 * Returns blks_hit plus blks_read of pg_stat_database, and at least 1, since 0 means unknown.
 *
 * pgstat_fetch_stat_dbentry() would take or disturb the snapshot of the statistics that the user's
 * transaction sees, so the shared entry is read directly.
 */
int64
database_pages(void)
{
	PgStat_EntryRef *entry =
		pgstat_get_entry_ref(PGSTAT_KIND_DATABASE, MyDatabaseId, InvalidOid, false, NULL);
	int64 pages;

	if (entry == NULL)
		return 1;

	pgstat_lock_entry_shared(entry, false);
	pages = blocks_fetched(&((PgStatShared_Database *) entry->shared_stats)->stats);
	pgstat_unlock_entry(entry);
	return Max(pages, 1);
}
