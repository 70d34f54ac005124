/*
 * Judges the indexes of each table, together with those of its partitions.
 *
 * The whole answer is safe to apply at once: an index that stands in for a
 * listed one, or is left as a foreign key's support, is never listed itself.
 */
#include "drops/judge.h"

#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "drops/counters.h"
#include "drops/managed.h"
#include "rollout/existing.h"
#include "search/matching.h"

typedef struct ForeignKey
{
	Oid table;
	List *ancestors;
	Strings columns;
} ForeignKey;

/* A table and its partitions. */
typedef struct Family
{
	const List *managed;
	List *indexes;
	List *foreign_keys;
	bool counted; /* the server counts scans */
} Family;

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

	*judged = (Judged){.oid = oid,
					   .table = subject->relid,
					   .ancestors = ancestors,
					   .definition = definition_of_index(subject, oid),
					   .flags = index_flags(oid),
					   .fixed = index_is_pinned(oid),
					   .parts = with_partitions(oid)};
	foreach_oid (part, judged->parts)
	{
		bool valid = index_flags(part).valid;

		judged->has_valid_part |= valid;
		judged->fixed |= is_managed(family->managed, part) ||
						 (valid && has_statistics_target(part, judged->definition.index.nkeys));
		judged->scans += index_scans(part);
	}
	return judged;
}

/* A partition's part of a partitioned index cannot be dropped, so it counts with its parent. */
static void
read_table(Family *family, Oid relid)
{
	Relation table = table_open(relid, NoLock);
	Subject subject = subject_of(table);
	List *ancestors = table->rd_rel->relispartition ? get_partition_ancestors(relid) : NIL;

	foreach_oid (indexid, indexes_of(relid))
		if (!get_rel_relispartition(indexid))
			family->indexes =
				lappend(family->indexes, read_index(family, &subject, indexid, ancestors));
	foreach_ptr (const ForeignKeyCacheInfo, info, (List *) copyObject(RelationGetFKeyList(table)))
	{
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
	foreach_ptr (Judged, parent, family->indexes)
		foreach_ptr (Judged, part, parent->flags.valid ? NIL : family->indexes)
			if (list_member_oid(part->ancestors, parent->table) &&
				strcmp(part->definition.signature, parent->definition.signature) == 0 &&
				(part->flags.valid || get_rel_relkind(part->oid) == RELKIND_PARTITIONED_INDEX))
			{
				part->fixed = true;
				parent->has_valid_part |= part->has_valid_part;
			}
}

/* Is the index valid, and does it hold the rows of that table or partition? */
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
	const IndexDef *cover = &judged->definition.index;
	const IndexDef *index = &other->definition.index;

	return reaches(judged, other->table, other->ancestors) && index_covers(cover, index) &&
		   strcmp(judged->definition.tuning, other->definition.tuning) == 0 &&
		   (!index->unique ||
			(cover->unique && cover->nkeys == index->nkeys && judged->flags.immediate &&
			 judged->flags.nulls_not_distinct == other->flags.nulls_not_distinct));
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
	foreach_ptr (Judged, other, family->indexes)
		if (other != judged && other->reason == NULL && can_stand_in(other, judged) &&
			(!can_stand_in(judged, other) || is_preferred(other, judged)))
			return other;
	return NULL;
}

/* Marks each index that another makes needless, and names the one that stays in its place. */
static void
judge_covered(Family *family)
{
	foreach_ptr (Judged, judged, family->indexes)
	{
		CHECK_FOR_INTERRUPTS();
		if (judged->flags.valid && !judged->fixed)
			judged->covered_by = find_cover(family, judged);
		if (judged->covered_by != NULL)
			judged->reason = "redundant";
	}

	/* Only now is it known which covers stay.  One that goes has a cover of its own. */
	foreach_ptr (Judged, judged, family->indexes)
	{
		if (judged->covered_by == NULL)
			continue;
		while (judged->covered_by->covered_by != NULL)
			judged->covered_by = judged->covered_by->covered_by;
		judged->covered_by->stands_in = true;
		if (index_covers(&judged->definition.index, &judged->covered_by->definition.index))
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
	const IndexDef *index = &judged->definition.index;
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

/* Would deleting a referenced row search fewer columns of a foreign key without this index? */
static bool
is_only_support(const Family *family, const Judged *judged)
{
	foreach_ptr (const ForeignKey, key, family->foreign_keys)
	{
		int best_other = 0;

		foreach_ptr (const Judged, other, family->indexes)
			if (other != judged && other->reason == NULL)
				best_other = Max(best_other, support(other, key, true));
		if (support(judged, key, false) > best_other)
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
	if (judged->shards.everywhere)
		return judged->shards.has_rows;
	if (get_rel_relkind(judged->table) == RELKIND_RELATION && !is_hypertable(judged->table) &&
		find_inheritance_children(judged->table, NoLock) != NIL)
		return false;
	foreach_oid (part, judged->parts)
		if (stored_bytes(index_flags(part).table) > 0)
			return true;
	return false;
}

/* Marks an index that has had no scan, or that a failed build left behind. */
static void
judge_alone(const Family *family, Judged *judged)
{
	if (judged->fixed || judged->reason != NULL)
		return;
	if (judged->flags.valid)
	{
		if (family->counted && judged->scans == 0 && !judged->definition.index.unique &&
			!judged->stands_in && !is_only_support(family, judged) && scans_would_show(judged))
			judged->reason = "unused";
	}
	else if (judged->has_valid_part)
		ereport(NOTICE, errmsg("index %s is partly built", qualified_name(judged->oid)),
				errhint("Pass its definition to idx_advice_rollout() to finish it, or drop it."));
	else if (why_not_leftover(judged->oid) == NULL)
		judged->reason = "invalid";
}

static List *
judge_family(Family *family)
{
	protect_rollouts(family);
	judge_covered(family);
	foreach_ptr (Judged, judged, family->indexes)
		judge_alone(family, judged);
	return family->indexes;
}

/*
 * Returns a Judged for each index of the table and its partitions, or NIL if an
 * extension manages any of them.  The caller has locked the table.
 */
List *
judge_indexes(Oid root, const List *managed, bool counted)
{
	Family family = {.managed = managed, .counted = counted};

	foreach_oid (relid, with_partitions(root))
	{
		if (is_managed(managed, relid))
			return NIL;
		read_table(&family, relid);
	}
	return judge_family(&family);
}

/*
 * The same for a table that has Citus shards.  An index that some shard lacks may be on its way
 * there, which no lock here shows.  So it stays, and stands in for no other.
 */
List *
judge_distributed(Oid root, const List *managed, const ClusterCounts *cluster, bool counted)
{
	Family family = {.managed = managed, .counted = counted};

	foreach_oid (relid, with_partitions(root))
		read_table(&family, relid);
	foreach_ptr (Judged, judged, family.indexes)
	{
		judged->shards = use_on_shards(cluster, judged->oid);
		judged->scans += judged->shards.scans;
		judged->flags.valid &= judged->shards.everywhere;
		judged->fixed |= !judged->flags.valid;
	}
	return judge_family(&family);
}

/* Counts each index of the chunk for all those of the hypertable that are defined as it is. */
static void
add_chunk(const Family *family, Oid chunk)
{
	Relation table = table_open(chunk, NoLock);
	Subject subject = subject_of(table);

	foreach_oid (part, indexes_of(chunk))
	{
		const char *signature = definition_of_index(&subject, part).signature;

		foreach_ptr (Judged, judged, family->indexes)
			if (strcmp(judged->definition.signature, signature) == 0)
			{
				judged->scans += index_scans(part);
				judged->parts = lappend_oid(judged->parts, part);
				judged->fixed |= index_is_pinned(part);
			}
	}
	table_close(table, NoLock);
}

/*
 * The same for a hypertable, of which only unused indexes are listed.  Nothing tells the parts of
 * two duplicates apart, nor a build that is running from one that failed.
 */
List *
judge_hypertable(Oid root, bool counted)
{
	Family family = {.counted = counted};

	read_table(&family, root);
	foreach_oid (chunk, find_inheritance_children(root, AccessShareLock))
		add_chunk(&family, chunk);
	foreach_ptr (Judged, judged, family.indexes)
		if (judged->flags.valid)
			judge_alone(&family, judged);
	return family.indexes;
}
