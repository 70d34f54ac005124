/*
 * Reads an index's scan counter, and finds out for how long it has been counting.
 *
 * The server records neither when an index was built nor when it was promoted, so
 * both times come from files.  A copy or a rewrite of a file only makes them later.
 */
#include "drops/counters.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/relation.h"
#include "access/xlog.h"
#include "access/xlog_internal.h"
#include "access/xlogrecovery.h"
#include "catalog/pg_db_role_setting.h"
#include "miscadmin.h"
#include "utils/array.h"
#include "utils/builtins.h"
#include "utils/guc.h"
#include "utils/lsyscache.h"
#include "utils/timestamp.h"

#include "rollout/existing.h"

#define NSECS_PER_USEC 1000

/* One partition's share of an index, or the whole of a plain one. */
typedef struct Part
{
	TimestampTz built;
	int64 bytes;
} Part;

static bool
is_off(const char *value)
{
	bool on;

	return parse_bool(value, &on) && !on;
}

/* The array is a setconfig of pg_db_role_setting. */
static bool
turns_counting_off(ArrayType *settings)
{
	static const char prefix[] = "track_counts=";
	ArrayIterator iterator = array_create_iterator(settings, 0, NULL);
	Datum setting;
	bool null;

	while (array_iterate(iterator, &setting, &null))
	{
		const char *entry = TextDatumGetCString(setting);

		if (pg_strncasecmp(entry, prefix, strlen(prefix)) == 0 && is_off(entry + strlen(prefix)))
			return true;
	}
	return false;
}

/* Is track_counts on here, by default, and for every role that connects to this database? */
bool
counters_are_kept(void)
{
	Relation catalog = relation_open(DbRoleSettingRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	bool kept = pgstat_track_counts && !is_off(GetConfigOptionResetString("track_counts"));

	for (HeapTuple tuple; kept && HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		Oid database = ((Form_pg_db_role_setting) GETSTRUCT(tuple))->setdatabase;
		bool none;
		Datum settings = heap_getattr(tuple, Anum_pg_db_role_setting_setconfig,
									  RelationGetDescr(catalog), &none);

		if (!none && (database == MyDatabaseId || !OidIsValid(database)))
			kept = !turns_counting_off(DatumGetArrayTypeP(settings));
	}
	systable_endscan(scan);
	relation_close(catalog, AccessShareLock);
	return kept;
}

/*
 * Where the system keeps no time of creation, the end of the second of the last
 * write is the earliest time that is surely not too early.
 */
static TimestampTz
file_created(const char *path, bool missing_ok)
{
	struct stat status;

#ifdef STATX_BTIME
	struct statx extended;

	if (statx(AT_FDCWD, path, 0, STATX_BTIME, &extended) == 0 &&
		(extended.stx_mask & STATX_BTIME) && extended.stx_btime.tv_sec > 0)
		return time_t_to_timestamptz(extended.stx_btime.tv_sec) +
			   extended.stx_btime.tv_nsec / NSECS_PER_USEC;
#endif
	if (stat(path, &status) == 0)
		return Min(time_t_to_timestamptz(status.st_mtime + 1), GetCurrentTimestamp());
	if (errno != ENOENT || !missing_ok)
		ereport(ERROR, errcode_for_file_access(), errmsg("could not stat file \"%s\": %m", path));
	return DT_NOBEGIN;
}

/*
 * A promotion starts a timeline and writes its history file, which standbys then
 * fetch.  The first timeline has none.
 */
static TimestampTz
last_promotion(void)
{
	TimeLineID timeline;
	char path[MAXPGPATH];

	if (RecoveryInProgress())
		GetXLogReplayRecPtr(&timeline);
	else
		timeline = GetWALInsertionTimeLine();
	TLHistoryFilePath(path, timeline);
	return file_created(path, true);
}

/*
 * Since when this node has counted the scans of the work that it does now.
 *
 * Resetting the counters of one table or index stamps the database too.  A database
 * has no stamp until then: its counters date from initdb, a base backup or a crash,
 * each of which stamps the archiver's.
 */
TimestampTz
counters_started(void)
{
	const PgStat_StatDBEntry *database = pgstat_fetch_stat_dbentry(MyDatabaseId);
	TimestampTz reset = database != NULL && database->stat_reset_timestamp != 0
							? database->stat_reset_timestamp
							: pgstat_fetch_stat_archiver()->stat_reset_timestamp;
	TimestampTz promotion = last_promotion();

	return Max(reset, promotion);
}

static int64
counter(PGFunction function, Oid index)
{
	return DatumGetInt64(DirectFunctionCall1(function, ObjectIdGetDatum(index)));
}

/*
 * Includes the scans that this connection has yet to report.  Some extensions' access
 * methods count no scans, but the server counts the entries that they return.
 */
int64
index_scans(Oid index)
{
	int64 scans = counter(pg_stat_get_numscans, index) + counter(pg_stat_get_xact_numscans, index);

	return scans == 0 && counter(pg_stat_get_tuples_returned, index) > 0 ? 1 : scans;
}

static int
oldest_first(const ListCell *a, const ListCell *b)
{
	return timestamptz_cmp_internal(((const Part *) lfirst(a))->built,
									((const Part *) lfirst(b))->built);
}

/*
 * When the file of the index was created.  The list has it and its parts, which the caller has
 * locked.
 *
 * A partitioned index was built when the last of the partitions that it began with
 * got its part.  Those that came later, as their OIDs show, must not keep it young
 * for ever.  They count only for as long as they hold half of it or more.  The same
 * goes for chunks: those that were dropped took their counts along.
 */
TimestampTz
index_built(Oid index, const List *indexes)
{
	TimestampTz built = DT_NOBEGIN;
	List *parts = NIL;
	int64 bytes = 0;
	int64 older_bytes = 0;

	foreach_oid (indexid, indexes)
	{
		if (get_rel_relkind(indexid) != RELKIND_INDEX)
			continue;

		Relation relation = relation_open(indexid, AccessShareLock);
		Part *part = palloc(sizeof(Part));

		/* A standby has no file for an unlogged index. */
		*part = (Part){.built = file_created(relation_path(relation), RecoveryInProgress()),
					   .bytes = stored_bytes(indexid)};
		if (indexid == index || relation->rd_index->indrelid < index)
			built = Max(built, part->built);
		bytes += part->bytes;
		parts = lappend(parts, part);
		relation_close(relation, AccessShareLock);
	}
	list_sort(parts, oldest_first);
	foreach_ptr (const Part, part, parts)
	{
		if (2 * older_bytes <= bytes)
			built = Max(built, part->built);
		older_bytes += part->bytes;
	}
	return built;
}
