/*
 * Lists the indexes of the database that can go, with the SQL that drops each and
 * the SQL that brings it back.  judge.c decides, one table at a time.
 */
#include "drops/drops.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/catalog.h"
#include "catalog/dependency.h"
#include "catalog/pg_namespace.h"
#include "utils/builtins.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"

#include "drops/counters.h"
#include "drops/judge.h"
#include "drops/managed.h"
#include "drops/restore.h"
#include "guard/guard.h"
#include "lookups.h"
#include "rollout/existing.h"
#include "rollout/steps.h"

typedef struct DropListing
{
	const List *managed;
	const ClusterCounts *cluster; /* NULL unless this is a Citus coordinator */
	TimestampTz counting_since;   /* 0 if scans are not counted */
	MemoryContext results;
	Oid root;     /* the table to judge next */
	List *drops;  /* of that table */
	HTAB *in_use; /* hashes of tenant_key(); a collision only keeps an index */
} DropListing;

/* As a regclass prints it where search_path is empty. */
static const char *
name_in(MemoryContext context, Oid relid)
{
	return MemoryContextStrdup(
		context, quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
											get_rel_name(relid)));
}

/*
 * What stands for a tenant's index in every tenant, even one that has drifted: its table's name
 * with its own name, or with its definition.  With neither it stands for all of the table's.
 */
static const char *
tenant_key(Oid table, const char *index)
{
	return psprintf("%s %s", quote_identifier(get_rel_name(table)), index);
}

static void
note_in_use(DropListing *listing, const char *index)
{
	uint64 hash = hash_string(tenant_key(listing->root, index), 0);

	hash_search(listing->in_use, &hash, HASH_ENTER, NULL);
}

/* A quiet tenant runs the same code as the others, and will need the indexes that they use. */
static bool
is_used_by_a_tenant(const DropListing *listing, const Drop *drop)
{
	for (int k = 0; k < drop->tenant_keys.count && drop->unused_since != 0; k++)
	{
		uint64 hash = hash_string(drop->tenant_keys.items[k], 0);

		if (hash_search(listing->in_use, &hash, HASH_FIND, NULL) != NULL)
			return true;
	}
	return false;
}

/* Writing the SQL leaves parse trees behind, so only its text is copied to the results. */
static void
add_drop(DropListing *listing, const Judged *judged)
{
	MemoryContext results = listing->results;
	List *steps = restore_steps(judged->oid);
	Drop *drop = MemoryContextAlloc(results, sizeof(Drop));

	*drop = (Drop){.table = judged->table,
				   .index = judged->oid,
				   .table_name = name_in(results, judged->table),
				   .index_name = name_in(results, judged->oid),
				   .unlogged = get_rel_persistence(judged->oid) == RELPERSISTENCE_UNLOGGED,
				   .reason = judged->reason,
				   .bytes = judged->shards.bytes,
				   .ddl = MemoryContextStrdup(results, step_drop(judged->oid)),
				   .restore_ddl = MemoryContextStrdup(results, restore_ddl(judged->oid))};
	foreach_oid (part, judged->shards.everywhere ? NIL : judged->parts)
		if (get_rel_relkind(part) == RELKIND_INDEX)
			drop->bytes += stored_bytes(part);
	if (judged->covered_by != NULL)
	{
		drop->covered_by = judged->covered_by->oid;
		drop->cover_name = name_in(results, drop->covered_by);
	}
	if (strcmp(judged->reason, "unused") == 0)
	{
		TimestampTz built = index_built(judged->oid, judged->parts);

		drop->unused_since = Max(built, listing->counting_since);
		if (judged->shards.everywhere)
			drop->unused_since =
				Max(drop->unused_since, Max(judged->shards.built, listing->cluster->since));
	}

	MemoryContext scratch = MemoryContextSwitchTo(results);

	foreach_ptr (const char, text, steps)
		drop->restore_steps = lappend(drop->restore_steps, pstrdup(text));
	if (is_tenant_table(listing->root))
	{
		strings_add(&drop->tenant_keys, tenant_key(listing->root, get_rel_name(judged->oid)));
		strings_add(&drop->tenant_keys, tenant_key(listing->root, judged->definition.signature));
		strings_add(&drop->tenant_keys, tenant_key(listing->root, ""));
	}
	listing->drops = lappend(listing->drops, drop);
	MemoryContextSwitchTo(scratch);
}

/* NIL if the table is gone, or is an extension's to manage. */
static List *
judge_table(const DropListing *listing)
{
	Oid root = listing->root;
	bool counted = listing->counting_since != 0;

	/* TimescaleDB keeps hypertables of its own, for aggregates and compression, in its schemas. */
	bool hypertable =
		is_hypertable(root) &&
		!OidIsValid(getExtensionOfObject(NamespaceRelationId, get_rel_namespace(root)));

	/* Each of Citus's tables depends on Citus, and only some belong to an extension. */
	bool distributed = listing->cluster != NULL && is_distributed(root) &&
					   !OidIsValid(getExtensionOfObject(RelationRelationId, root));

	/* The table is locked before its partitions, as DDL does, or the two could deadlock. */
	if ((!hypertable && !distributed && is_managed(listing->managed, root)) ||
		!lock_if_exists(root))
		return NIL;
	if (distributed)
		return judge_distributed(root, listing->managed, listing->cluster, counted);
	return hypertable ? judge_hypertable(root, counted)
					  : judge_indexes(root, listing->managed, counted);
}

static void
list_table(void *argument)
{
	DropListing *listing = argument;

	guard_begin_describing();
	foreach_ptr (Judged, judged, judge_table(listing))
	{
		if (judged->reason != NULL)
			add_drop(listing, judged);
		if (judged->scans > 0 && is_tenant_table(listing->root))
		{
			note_in_use(listing, get_rel_name(judged->oid));
			note_in_use(listing, judged->definition.signature);
		}
	}
}

/* Users' tables that may have indexes, other than partitions and temporary tables. */
static List *
root_tables(void)
{
	Relation catalog = table_open(RelationRelationId, AccessShareLock);
	SysScanDesc scan = systable_beginscan(catalog, InvalidOid, false, NULL, 0, NULL);
	List *roots = NIL;

	for (HeapTuple tuple; HeapTupleIsValid(tuple = systable_getnext(scan));)
	{
		Form_pg_class form = (Form_pg_class) GETSTRUCT(tuple);

		if ((form->relkind == RELKIND_PARTITIONED_TABLE || form->relhasindex) &&
			!form->relispartition && form->relpersistence != RELPERSISTENCE_TEMP &&
			!IsSystemClass(form->oid, form))
			roots = lappend_oid(roots, form->oid);
	}
	systable_endscan(scan);
	table_close(catalog, AccessShareLock);
	return roots;
}

static void
read_managed(void *listing)
{
	guard_limit_lock_waits();
	((DropListing *) listing)->managed = managed_relations();
}

static int
largest_first(const ListCell *a, const ListCell *b)
{
	const Drop *x = lfirst(a);
	const Drop *y = lfirst(b);

	ORDER_BY(COMPARE(y->bytes, x->bytes));
	return COMPARE(x->index, y->index);
}

/*
 * Returns Drops.  If scans are counted, every index that has none is listed, however new.
 * Locks and memory are given back after each table, as there may be thousands.
 */
List *
find_drops(bool counted, const ClusterCounts *cluster)
{
	MemoryContext results = CurrentMemoryContext;
	MemoryContext scratch =
		AllocSetContextCreate(results, "pg_idxadvise drops", ALLOCSET_DEFAULT_SIZES);
	HASHCTL control = {.keysize = sizeof(uint64), .entrysize = sizeof(uint64), .hcxt = results};
	DropListing listing = {.cluster = cluster,
						   .counting_since = counted ? counters_started() : 0,
						   .results = results,
						   .in_use = hash_create("pg_idxadvise indexes in use", 64, &control,
												 HASH_ELEM | HASH_BLOBS | HASH_CONTEXT)};
	List *drops = NIL;

	guard_reset_lock_waits();

	const ErrorData *failure = guard_try_and_undo(read_managed, &listing);

	if (failure != NULL)
		ereport(ERROR, errcode(failure->sqlerrcode),
				errmsg("could not find out which tables extensions manage: %s", failure->message));
	foreach_oid (relid, root_tables())
	{
		listing.root = relid;
		listing.drops = NIL;
		MemoryContextSwitchTo(scratch);

		const ErrorData *error = guard_try_and_undo(list_table, &listing);
		const char *name = get_rel_name(listing.root);

		MemoryContextSwitchTo(results);
		if (error == NULL)
			drops = list_concat(drops, listing.drops);
		else if (name != NULL)
			ereport(WARNING, errmsg("table \"%s\" was left out: %s", name, error->message));
		if (error != NULL && name != NULL && is_tenant_table(listing.root))
			note_in_use(&listing, "");
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);

	List *listed = NIL;

	foreach_ptr (Drop, drop, drops)
		if (!is_used_by_a_tenant(&listing, drop))
			listed = lappend(listed, drop);
	list_sort(listed, largest_first);
	return listed;
}
