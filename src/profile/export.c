/*
 * Takes the profiles of the tables that the evidence names.
 *
 * Statistics hold values, so they go only to a caller whom pg_stats would show them,
 * and only with keep_values.  A copy that uses imported profiles passes those on.
 */
#include "profile/export.h"

#include "access/genam.h"
#include "access/nbtree.h"
#include "access/relation.h"
#include "access/table.h"
#include "catalog/pg_am.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "storage/bufmgr.h"
#include "utils/guc_tables.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "config/settings.h"
#include "describe/indexes.h"
#include "guard/guard.h"
#include "profile/imported.h"
#include "profile/pg_stats.h"
#include "profile/profile.h"
#include "profile/statistics.h"
#include "store/evidence.h"

typedef struct Taking
{
	Oid relid;
	const TableProfile *advised; /* NULL unless advice was sought for it */
	bool with_statistics;
	RelationProfile profile;
} Taking;

/* The relation is the table, or one of its indexes. */
static void
take_columns(RelationProfile *profile, Relation relation, Oid table)
{
	Oid relid = RelationGetRelid(relation);
	bool all_readable = relation_is_readable(table) || relation_is_readable(whole_of(table));

	for (AttrNumber column = 1; column <= RelationGetNumberOfAttributes(relation); column++)
		for (int inherited = 0; inherited <= 1; inherited++)
		{
			HeapTuple statistics = statistics_of(relid, column, inherited);

			if (statistics == NULL ||
				!(all_readable || (relid == table && column_is_readable(table, column))))
				continue;

			ColumnProfile taken = statistics_to_profile(statistics);

			taken.name = get_attname(relid, column, false);
			taken.inherited = inherited;
			APPEND(profile->columns, profile->ncolumns) = taken;
		}
}

static double
pages_of(Oid relid)
{
	Relation relation = relation_open(relid, AccessShareLock);
	double pages =
		RELKIND_HAS_STORAGE(relation->rd_rel->relkind) ? RelationGetNumberOfBlocks(relation) : 0;

	relation_close(relation, NoLock);
	return pages;
}

static RelationProfile
take_size(Relation relation)
{
	const RelationProfile *imported = imported_profile(RelationGetRelid(relation));
	const PgStat_StatTabEntry *counts = pgstat_fetch_stat_tabentry(RelationGetRelid(relation));
	Form_pg_class form = relation->rd_rel;

	if (imported != NULL)
	{
		RelationProfile size = *imported;

		size.ncolumns = size.nindexes = size.nkeys = 0;
		size.columns = NULL;
		size.indexes = NULL;
		size.keys = NULL;
		return size;
	}
	return (RelationProfile){
		.name = pstrdup(RelationGetRelationName(relation)),
		.pages = pages_of(RelationGetRelid(relation)),
		.relpages = form->relpages,
		.reltuples = form->reltuples,
		.relallvisible = form->relallvisible,
		.toast_pages = OidIsValid(form->reltoastrelid) ? pages_of(form->reltoastrelid) : 0,
		.changes = counts != NULL ? (double) Max(changes_since_analyze(counts), 0) : 0,
		.dead_rows = counts != NULL ? (double) Max(dead_tuples(counts), 0) : 0,
		.tree_height = form->relkind == RELKIND_INDEX && form->relam == BTREE_AM_OID
						   ? _bt_getrootheight(relation)
						   : 0};
}

/* Each of these figures tells something of every row. */
static void
take_keys(RelationProfile *profile, const TableProfile *table)
{
	foreach_ptr (const KeyProfile, known, table_is_readable(table) ? table->keys : NIL)
	{
		MeasuredKey key = {known->name,      known->is_expression,   known->stats.together,
						   known->inspected, known->stats.unchecked, known->widest,
						   known->failure};

		if (known->statistics != NULL)
		{
			key.statistics = palloc(sizeof(ColumnProfile));
			*key.statistics = statistics_to_profile(known->statistics);
		}
		if (key.together > 0 || key.inspected || key.statistics != NULL)
			APPEND(profile->keys, profile->nkeys) = key;
	}
}

static void
take_table(void *argument)
{
	Taking *taking = argument;
	RelationProfile *profile = &taking->profile;

	guard_begin_describing();

	Relation table = table_open(taking->relid, AccessShareLock);

	*profile = take_size(table);
	profile->schema = get_namespace_name(RelationGetNamespace(table));
	if (taking->with_statistics)
		take_columns(profile, table, taking->relid);
	foreach_oid (indexid, RELKIND_HAS_STORAGE(table->rd_rel->relkind) ? valid_indexes(table) : NIL)
	{
		Relation index = index_open(indexid, AccessShareLock);
		RelationProfile taken = take_size(index);

		if (taking->with_statistics)
			take_columns(&taken, index, taking->relid);
		APPEND(profile->indexes, profile->nindexes) = taken;
		index_close(index, NoLock);
	}
	if (taking->advised != NULL)
		take_keys(profile, taking->advised);
	table_close(table, NoLock);
}

/*
 * "advised" is NULL unless a run of the advice has measured the table's keys.  Returns false, and
 * leaves the profile alone, if the table is locked or a standby cannot read it.
 */
bool
profile_take(Oid relid, const TableProfile *advised, bool with_statistics, RelationProfile *profile)
{
	Taking taking = {relid, advised, with_statistics};

	if (guard_try_and_undo(take_table, &taking) != NULL)
		return false;
	*profile = taking.profile;
	return true;
}

/* The database that profiles taken here are of. */
ProfileSource *
profile_source(void)
{
	ProfileSource *source = NEW_ARRAY(ProfileSource, 1);
	int count;
	struct config_generic **all = all_settings(&count);

	if (imported_source() != NULL)
	{
		*source = *imported_source();
		return source;
	}
	source->name = psprintf("database \"%s\"", evidence_database());
	source->identity = database_identity();
	for (int i = 0; i < count; i++)
		if (all[i]->context == PGC_USERSET && setting_shapes_statements(all[i]->name))
			APPEND(source->settings, source->nsettings) =
				(Setting){all[i]->name, pstrdup(GetConfigOption(all[i]->name, false, false))};
	return source;
}

static List *
with_table(List *relids, const char *schema, const char *name)
{
	Oid relid = schema != NULL && name != NULL ? table_named(schema, name) : InvalidOid;

	return OidIsValid(relid) ? lappend_oid(relids, relid) : relids;
}

static List *
each_once(List *relids)
{
	list_sort(relids, list_oid_cmp);
	list_deduplicate_oid(relids);
	return relids;
}

/* With their partitions and children. */
static List *
tables_of(const Evidence *evidence, const List *planned)
{
	List *named = NIL;
	List *all = imported_tables();

	for (const Record *record = evidence->tables; record < evidence->tables + evidence->ntables;
		 record++)
		named = with_table(named, record->table->schema, record->table->name);
	for (int r = 0; r < evidence->nstatements; r++)
		for (int s = 0; s < evidence->statements[r].statement->nscans; s++)
			named = with_table(named, evidence->statements[r].statement->scans[s].schema,
							   evidence->statements[r].statement->scans[s].table);
	foreach_oid (oid, planned)
		named = with_table(named, get_namespace_name(get_rel_namespace(oid)), get_rel_name(oid));
	named = each_once(named);
	foreach_oid (each, named)
		all = list_concat(all, find_all_inheritors(each, NoLock, NULL));
	return each_once(all);
}

/*
 * "planned" are the OIDs of all that its statements read, since those shape the plans too.
 * "advised" are the tables of a run of the advice on that evidence, which has measured
 * their keys.  A table that is locked, or that a standby cannot read, is left out.
 */
ProfileSet
profiles_take(const Evidence *evidence, const List *planned, const Table *advised, int nadvised)
{
	ProfileSet set = {profile_source()};

	foreach_oid (relid, tables_of(evidence, planned))
	{
		const TableProfile *measured = NULL;
		RelationProfile profile;

		for (int t = 0; t < nadvised; t++)
			if (advised[t].profile->relid == relid)
				measured = advised[t].profile;
		if (profile_take(relid, measured, true, &profile))
			APPEND(set.tables, set.ntables) = profile;
	}
	if (!setting_keep_values)
		profiles_forget_values(&set);
	return set;
}
