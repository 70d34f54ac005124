/*
 * Reads the server's own count of the pages that this database has touched.
 *
 * That count runs from whenever the statistics were last reset.  Each record notes it at its
 * creation, so that a report can set the recorded pages against those of the same period.
 */
#include "store/database_pages.h"

#include "miscadmin.h"
#include "pgstat.h"
#include "utils/fmgrprotos.h"

/* Returns blks_hit plus blks_read of pg_stat_database, and at least 1, since 0 means unknown. */
int64
database_pages(void)
{
	int consistency = pgstat_fetch_consistency;
	volatile int64 pages;

	/* Otherwise the user's transaction would see these figures from now on, as its snapshot. */
	pgstat_fetch_consistency = PGSTAT_FETCH_CONSISTENCY_NONE;
	PG_TRY();
	{
		pages = DatumGetInt64(
			DirectFunctionCall1(pg_stat_get_db_blocks_fetched, ObjectIdGetDatum(MyDatabaseId)));
	}
	PG_FINALLY();
	{
		pgstat_fetch_consistency = consistency;
	}
	PG_END_TRY();
	return Max(pages, 1);
}
