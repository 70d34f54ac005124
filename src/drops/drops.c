/*
 * Judges the indexes of each table, together with those of its partitions.
 *
 * The whole answer is safe to apply at once: an index that stands in for a
 * listed one, or is left as a foreign key's support, is never listed itself.
 */
#include "drops/drops.h"

#include "access/genam.h"
#include "access/htup_details.h"
#include "access/table.h"
#include "miscadmin.h"
#include "utils/builtins.h"
#include "utils/fmgroids.h"
#include "utils/lsyscache.h"
#include "utils/memutils.h"
#include "utils/syscache.h"

#include "catalog/catalog.h"
#include "catalog/dependency.h"
#include "catalog/partition.h"
#include "catalog/pg_depend.h"
#include "catalog/pg_inherits.h"
#include "drops/counters.h"
#include "drops/managed.h"
#include "drops/restore.h"
#include "guard/guard.h"
#include "rollout/definition.h"
#include "rollout/existing.h"
#include "rollout/steps.h"
#include "search/matching.h"

/* An index that is not part of another.  A partitioned one is summed over its parts. */
typedef struct Judged
{
	Oid oid;
	Oid table;
	List *ancestors; /* of its table */
	IndexDef index;
	const char *tuning;
	const char *signature;
	IndexFlags flags;
	bool fixed;          /* something depends on this very index */
	bool has_valid_part; /* attached or not */
	int64 scans;
	const char *reason; /* NULL while it is to stay */
	struct Judged *covered_by;
	bool stands_in;
} Judged;

typedef struct ForeignKey
{
	Oid table;
	List *ancestors;
	Strings columns;
} ForeignKey;

/* A table and its partitions. */
typedef struct Family
{
	Oid root;
	const List *managed;
	List *indexes;
	List *foreign_keys;
	TimestampTz counting_since; /* 0 if scans are not counted */
	MemoryContext results;
	List *drops;
} Family;

static const char UNUSED[] = "unused";

/* Whoever set one wants the expression's statistics, which the planner reads without a scan. */
static bool
has_statistics_target(Oid index, int nkeys)
{
	bool found = false;

	for (int k = 1; k <= nkeys; k++)
	{
		HeapTuple tuple = SearchSysCache2(ATTNUM, ObjectIdGetDatum(index), Int16GetDatum(k));
		bool none;
		Datum target = SysCacheGetAttr(ATTNUM, tuple, Anum_pg_attribute_attstattarget, &none);

		found |= !none && DatumGetInt16(target) > 0;
		ReleaseSysCache(tuple);
	}
	return found;
}

static Judged *
read_index(const Family *family, const Subject *subject, Oid oid, List *ancestors)
{
	Judged *judged = palloc(sizeof(Judged));
	Definition definition = definition_of_index(subject, oid);
	ListCell *cell;

	*judged = (Judged){.oid = oid,
					   .table = subject->relid,
					   .ancestors = ancestors,
					   .index = definition.index,
					   .tuning = definition.tuning,
					   .signature = definition.signature,
					   .flags = index_flags(oid),
					   .fixed = index_is_pinned(oid)};
	foreach (cell, with_partitions(oid))
	{
		Oid part = lfirst_oid(cell);
		bool valid = index_flags(part).valid;

		judged->has_valid_part |= valid;
		judged->fixed |= is_managed(family->managed, part) ||
						 (valid && has_statistics_target(part, judged->index.nkeys));
		judged->scans += index_scans(part);
	}
	return judged;
}

static void
read_table(Family *family, Oid relid)
{
	Relation table = table_open(relid, NoLock);
	Subject subject = subject_of(table);
	List *ancestors = table->rd_rel->relispartition ? get_partition_ancestors(relid) : NIL;
	ListCell *cell;

	foreach (cell, indexes_of(relid))
		if (!get_rel_relispartition(lfirst_oid(cell)))
			family->indexes =
				lappend(family->indexes, read_index(family, &subject, lfirst_oid(cell), ancestors));
	foreach (cell, (List *) copyObject(RelationGetFKeyList(table)))
	{
		const ForeignKeyCacheInfo *info = lfirst(cell);
		ForeignKey *key = palloc(sizeof(ForeignKey));

		*key = (ForeignKey){.table = relid, .ancestors = ancestors};
		for (int k = 0; k < info->nkeys; k++)
			strings_add(&key->columns, get_attname(relid, info->conkey[k], false));
		family->foreign_keys = lappend(family->foreign_keys, key);
	}
	table_close(table, NoLock);
}

/*
 * A rollout makes a partition's index before it attaches it to the table's, which
 * is invalid until then.  A failed build's leftover will never be attached.
 */
static void
protect_rollouts(const Family *family)
{
	ListCell *above;
	ListCell *below;

	foreach (above, family->indexes)
	{
		Judged *parent = lfirst(above);

		foreach (below, parent->flags.valid ? NIL : family->indexes)
		{
			Judged *part = lfirst(below);

			if (list_member_oid(part->ancestors, parent->table) &&
				strcmp(part->signature, parent->signature) == 0 &&
				(part->flags.valid || get_rel_relkind(part->oid) == RELKIND_PARTITIONED_INDEX))
			{
				part->fixed = true;
				parent->has_valid_part |= part->has_valid_part;
			}
		}
	}
}

static bool
reaches(const Judged *judged, Oid table, const List *ancestors)
{
	return judged->flags.valid &&
		   (judged->table == table || list_member_oid(ancestors, judged->table));
}

/* Does the index answer all that the other does, and enforce all that it does? */
static bool
can_stand_in(const Judged *judged, const Judged *other)
{
	if (!reaches(judged, other->table, other->ancestors) ||
		!index_covers(&judged->index, &other->index) || strcmp(judged->tuning, other->tuning) != 0)
		return false;
	return !other->index.unique ||
		   (judged->index.unique && judged->index.nkeys == other->index.nkeys &&
			judged->flags.immediate &&
			judged->flags.nulls_not_distinct == other->flags.nulls_not_distinct);
}

/* Of two that can stand in for each other, keep the one in use, or else the older. */
static bool
is_preferred(const Judged *judged, const Judged *other)
{
	if (judged->fixed != other->fixed)
		return judged->fixed;
	if (judged->scans != other->scans)
		return judged->scans > other->scans;
	return judged->oid < other->oid;
}

/* The first index that is to stay and makes this one needless. */
static Judged *
find_cover(const Family *family, const Judged *judged)
{
	ListCell *cell;

	foreach (cell, family->indexes)
	{
		Judged *other = lfirst(cell);

		if (other != judged && other->reason == NULL && can_stand_in(other, judged) &&
			(!can_stand_in(judged, other) || is_preferred(other, judged)))
			return other;
	}
	return NULL;
}

static void
judge_covered(Family *family)
{
	ListCell *cell;

	foreach (cell, family->indexes)
	{
		Judged *judged = lfirst(cell);

		CHECK_FOR_INTERRUPTS();
		if (judged->flags.valid && !judged->fixed)
			judged->covered_by = find_cover(family, judged);
		if (judged->covered_by != NULL)
			judged->reason = "redundant";
	}

	/* Only now is it known which covers stay.  One that goes has a cover of its own. */
	foreach (cell, family->indexes)
	{
		Judged *judged = lfirst(cell);

		if (judged->covered_by == NULL)
			continue;
		while (judged->covered_by->covered_by != NULL)
			judged->covered_by = judged->covered_by->covered_by;
		judged->covered_by->stands_in = true;
		if (index_covers(&judged->index, &judged->covered_by->index))
			judged->reason = "duplicate";
	}
}

/*
 * How many of the foreign key's columns the index can search when a referenced row
 * is deleted.  Another method, class or collation may not have that equality, and
 * counts only if "surely" is false.
 */
static int
support(const Judged *judged, const ForeignKey *key, bool surely)
{
	const IndexDef *index = &judged->index;
	int count = 0;

	if (!reaches(judged, key->table, key->ancestors) || (surely && !index_method(index)->can_order))
		return 0;
	for (int p = 0; p < index->npredicate; p++)
		if (index->predicate[p].kind != QUAL_NOT_NULL ||
			!strings_have(&key->columns, index->predicate[p].key.name))
			return 0;
	for (const Key *k = index->keys; k < index->keys + index->nkeys; k++)
	{
		if (!k->is_expression && strings_have(&key->columns, k->name) &&
			(!surely || (k->opclass == NULL && k->collation == NULL)))
			count++;
		else if (index_method(index)->can_order)
			break;
	}
	return count;
}

static bool
is_only_support(const Family *family, const Judged *judged)
{
	ListCell *key;
	ListCell *cell;

	foreach (key, family->foreign_keys)
	{
		int best_other = 0;

		foreach (cell, family->indexes)
		{
			const Judged *other = lfirst(cell);

			if (other != judged && other->reason == NULL)
				best_other = Max(best_other, support(other, lfirst(key), true));
		}
		if (support(judged, lfirst(key), false) > best_other)
			return true;
	}
	return false;
}

/*
 * Do its scans say whether the index is wanted?  An empty table gives it nothing to
 * find.  Such a table, like a parent in inheritance, is often the pattern for others.
 */
static bool
scans_would_show(const Judged *judged)
{
	return stored_bytes(judged->table) > 0 &&
		   (get_rel_relkind(judged->table) == RELKIND_PARTITIONED_TABLE ||
			find_inheritance_children(judged->table, NoLock) == NIL);
}

static void
judge_alone(const Family *family, Judged *judged)
{
	if (judged->fixed || judged->reason != NULL)
		return;
	if (judged->flags.valid)
	{
		if (family->counting_since != 0 && judged->scans == 0 && !judged->index.unique &&
			!judged->stands_in && !is_only_support(family, judged) && scans_would_show(judged))
			judged->reason = UNUSED;
	}
	else if (judged->has_valid_part)
		ereport(NOTICE, errmsg("index %s is partly built", qualified_name(judged->oid)),
				errhint("Pass its definition to idx_advice_rollout() to finish it, or drop it."));
	else if (why_not_leftover(judged->oid) == NULL)
		judged->reason = "invalid";
}

/* As a regclass prints it where search_path is empty. */
static const char *
name_in(MemoryContext context, Oid relid)
{
	return MemoryContextStrdup(
		context, quote_qualified_identifier(get_namespace_name(get_rel_namespace(relid)),
											get_rel_name(relid)));
}

static void
add_drop(Family *family, const Judged *judged)
{
	MemoryContext results = family->results;
	List *steps = restore_steps(judged->oid);
	Drop *drop = MemoryContextAlloc(results, sizeof(Drop));
	ListCell *cell;

	*drop = (Drop){.table = judged->table,
				   .index = judged->oid,
				   .table_name = name_in(results, judged->table),
				   .index_name = name_in(results, judged->oid),
				   .unlogged = get_rel_persistence(judged->oid) == RELPERSISTENCE_UNLOGGED,
				   .reason = judged->reason,
				   .bytes = stored_bytes(judged->oid),
				   .ddl = MemoryContextStrdup(results, step_drop(judged->oid)),
				   .restore_ddl = MemoryContextStrdup(results, restore_ddl(judged->oid))};
	if (judged->covered_by != NULL)
	{
		drop->covered_by = judged->covered_by->oid;
		drop->cover_name = name_in(results, drop->covered_by);
	}
	if (judged->reason == UNUSED)
	{
		TimestampTz built = index_built(judged->oid);

		drop->unused_since = Max(built, family->counting_since);
	}

	MemoryContext scratch = MemoryContextSwitchTo(results);

	foreach (cell, steps)
		drop->restore_steps = lappend(drop->restore_steps, pstrdup(lfirst(cell)));
	family->drops = lappend(family->drops, drop);
	MemoryContextSwitchTo(scratch);
}

static void
judge_family(void *argument)
{
	Family *family = argument;
	ListCell *cell;

	guard_limit_lock_waits();
	guard_fix_deparsing();

	/* Before its partitions, as DDL does, or the two could deadlock. */
	if (is_managed(family->managed, family->root) || !lock_if_exists(family->root))
		return;
	foreach (cell, with_partitions(family->root))
	{
		if (is_managed(family->managed, lfirst_oid(cell)))
			return;
		read_table(family, lfirst_oid(cell));
	}
	protect_rollouts(family);
	judge_covered(family);
	foreach (cell, family->indexes)
		judge_alone(family, lfirst(cell));
	foreach (cell, family->indexes)
		if (((Judged *) lfirst(cell))->reason != NULL)
			add_drop(family, lfirst(cell));
}

/* Users' lasting tables that are not partitions. */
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
read_managed(void *managed)
{
	guard_limit_lock_waits();
	*(List **) managed = managed_relations();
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
 * Each Drop.  If scans are counted, every index that has none is among them, however new.
 * Locks and memory are given back after each table, as there may be thousands.
 */
List *
find_drops(bool counted)
{
	MemoryContext results = CurrentMemoryContext;
	MemoryContext scratch =
		AllocSetContextCreate(results, "pg_idxadvise drops", ALLOCSET_DEFAULT_SIZES);
	TimestampTz since = counted ? counters_started() : 0;
	List *managed = NIL;
	List *drops = NIL;
	ListCell *cell;

	guard_reset_lock_waits();

	const ErrorData *failure = guard_try_and_undo(read_managed, (void *) &managed);

	if (failure != NULL)
		ereport(ERROR, errcode(failure->sqlerrcode),
				errmsg("could not find out which tables extensions manage: %s", failure->message));
	foreach (cell, root_tables())
	{
		Family family = {.root = lfirst_oid(cell),
						 .managed = managed,
						 .counting_since = since,
						 .results = results};

		MemoryContextSwitchTo(scratch);

		const ErrorData *error = guard_try_and_undo(judge_family, &family);
		const char *name = get_rel_name(family.root);

		MemoryContextSwitchTo(results);
		if (error == NULL)
			drops = list_concat(drops, family.drops);
		else if (name != NULL)
			ereport(WARNING, errmsg("table \"%s\" was left out: %s", name, error->message));
		MemoryContextReset(scratch);
	}
	MemoryContextDelete(scratch);
	list_sort(drops, largest_first);
	return drops;
}
