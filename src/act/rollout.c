/*
 * Compares the wanted index with the catalog, and lists the steps that are left.
 *
 * Nothing is remembered between calls.  Indexes are recognised by definition, not
 * by name, so a rollout resumes from wherever it or a person stopped.
 *
 * A partitioned index is declared first, and each partition's index is attached
 * as soon as it is built.  The server makes the parent valid when it has as many
 * valid parts as its table has partitions, which a foreign partition prevents.
 * Such a table gets its index last instead, adopting the finished parts.
 */
#include "act/rollout.h"

#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/partition.h"
#include "catalog/pg_inherits.h"
#include "commands/defrem.h"
#include "common/hashfn.h"
#include "mb/pg_wchar.h"
#include "miscadmin.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"

#include "act/existing.h"
#include "act/steps.h"
#include "catalog/spell.h"

/* A name this long may have been cut, at a character of up to four bytes. */
#define LONG_NAME (NAMEDATALEN - MAX_MULTIBYTE_CHAR_LEN)

/* The steps for one table that holds rows. */
typedef struct Job
{
	int position;
	int64 bytes; /* to be read by its build; 0 if it has none */
	int batch;
	List *steps;
} Job;

typedef struct Rollout
{
	Wanted wanted;
	List *dropped; /* OIDs of indexes whose names will be free */
	List *named;   /* Named: the indexes to be made */
	List *drops;   /* the steps, in the order in which they run */
	List *opening;
	List *jobs;
	List *closing;
} Rollout;

static void
add_step(List **steps, const char *sql)
{
	*steps = lappend(*steps, unconstify(char *, sql));
}

static bool
is_partitioned(Oid relid)
{
	return get_rel_relkind(relid) == RELKIND_PARTITIONED_TABLE;
}

static bool
is_foreign(Oid relid)
{
	return get_rel_relkind(relid) == RELKIND_FOREIGN_TABLE;
}

static List *
partitions_of(Oid relid)
{
	return is_partitioned(relid) ? find_inheritance_children(relid, AccessShareLock) : NIL;
}

static bool
has_foreign_partition(Oid relid)
{
	ListCell *cell;

	foreach (cell, partitions_of(relid))
		if (is_foreign(lfirst_oid(cell)))
			return true;
	return false;
}

/* The partition's index that is attached to the parent index, if both exist. */
static Oid
attached_index(Oid partition, Oid parent)
{
	if (!OidIsValid(parent))
		return InvalidOid;

	Relation table = table_open(partition, NoLock);
	Oid index = index_get_partition(table, parent);

	table_close(table, NoLock);
	return index;
}

/* Of an invalid index: can attaching parts to it still make it valid? */
static bool
can_be_finished(Oid relid, Oid index)
{
	List *partitions = partitions_of(relid);
	ListCell *cell;

	check_stack_depth();
	if (partitions == NIL || has_foreign_partition(relid))
		return false;
	foreach (cell, partitions)
	{
		Oid partition = lfirst_oid(cell);
		Oid part = is_partitioned(partition) ? attached_index(partition, index) : InvalidOid;

		if (OidIsValid(part) && !index_flags(part).valid && !can_be_finished(partition, part))
			return false;
	}
	return true;
}

/* An index that is being built looks just like the leftover of a build that failed. */
static void
refuse_if_building(Oid relid)
{
	int builder = index_builder(relid);

	if (builder != 0)
		ereport(ERROR, errcode(ERRCODE_OBJECT_IN_USE),
				errmsg("an index of \"%s\" is being built", get_rel_name(relid)),
				errdetail("Process %d is working on the table.", builder),
				errhint("Ask again when it has finished."));
}

static void
drop_leftover(Rollout *rollout, Oid relid, Oid index)
{
	refuse_if_building(relid);
	add_step(&rollout->drops, step_drop(index));
	rollout->dropped = list_concat(rollout->dropped, with_partitions(index));
}

/* The table's index to carry on with, if it has one.  Leftovers are dropped. */
static Oid
find_index(Rollout *rollout, Oid relid, Oid attached)
{
	const Wanted *wanted = &rollout->wanted;
	bool top = relid == wanted->relid;
	Oid valid = InvalidOid;
	Oid unfinished = InvalidOid;
	ListCell *cell;

	foreach (cell, indexes_of(relid))
	{
		Oid index = lfirst_oid(cell);
		bool is_part = get_rel_relispartition(index);
		bool matches = (top || !is_part) && wanted_matches(wanted, relid, index);
		bool has_the_name = top && !is_partitioned(relid) &&
							text_compare(get_rel_name(index), wanted->raw->idxname) == 0;

		if (index_flags(index).valid)
			valid = matches && !OidIsValid(valid) ? index : valid;
		else if (matches && (is_part || can_be_finished(relid, index)))
			unfinished = OidIsValid(unfinished) ? unfinished : index;
		else if (matches || (has_the_name && !is_part))
			drop_leftover(rollout, relid, index);
	}
	if (OidIsValid(attached))
		return attached;
	return OidIsValid(valid) ? valid : unfinished;
}

static bool
name_is_taken(const Rollout *rollout, Oid relid, const char *name)
{
	Oid schema = get_rel_namespace(relid);
	Oid holder = get_relname_relid(name, schema);
	ListCell *cell;

	foreach (cell, rollout->named)
	{
		const Named *other = lfirst(cell);

		if (strcmp(other->name, name) == 0 && get_rel_namespace(other->table) == schema)
			return true;
	}
	return OidIsValid(holder) && !list_member_oid(rollout->dropped, holder);
}

/*
 * Several rollouts may be planned before any is run.  So a name that does not
 * tell the index from others, being cut or lacking the predicate, ends in a hash.
 */
static const char *
choose_name(const Rollout *rollout, Oid relid)
{
	const Wanted *wanted = &rollout->wanted;
	const char *table = get_rel_name(relid);

	if (relid == wanted->relid && wanted->raw->idxname != NULL)
	{
		if (name_is_taken(rollout, relid, wanted->raw->idxname))
			ereport(ERROR, errcode(ERRCODE_DUPLICATE_TABLE),
					errmsg("\"%s\" already exists, and is not the index that ddl defines",
						   wanted->raw->idxname),
					errhint("Give the index another name, or none."));
		return wanted->raw->idxname;
	}
	for (int attempt = 0;; attempt++)
	{
		const char *name = spell_index_name(&wanted->index, table, attempt);

		if (strlen(name) >= LONG_NAME || wanted->raw->whereClause != NULL)
		{
			const char *identity = psprintf("%s %s %d", table, wanted->signature, attempt);

			name = makeObjectName(name, NULL,
								  psprintf("%08x", string_hash(identity, strlen(identity) + 1)));
		}
		if (!name_is_taken(rollout, relid, name))
			return name;
	}
}

/* Of an expression index: has it entries, as its build counted them, and no statistics? */
static bool
lacks_statistics(const Wanted *wanted, Oid index)
{
	HeapTuple tuple = SearchSysCache1(RELOID, ObjectIdGetDatum(index));

	if (!HeapTupleIsValid(tuple))
		return false;

	bool lacks = ((Form_pg_class) GETSTRUCT(tuple))->reltuples > 0;

	ReleaseSysCache(tuple);
	for (int k = 0; k < wanted->index.nkeys; k++)
		lacks &= !SearchSysCacheExists3(STATRELATTINH, ObjectIdGetDatum(index),
										Int16GetDatum((int16) (k + 1)), BoolGetDatum(false));
	return lacks;
}

static Job *
plan_leaf(Rollout *rollout, const Named *named, Oid index)
{
	const Wanted *wanted = &rollout->wanted;
	Job *job = palloc0(sizeof(Job));

	if (!OidIsValid(index))
		add_step(&job->steps, step_build(wanted, named));
	else if (!index_flags(index).valid)
	{
		/* It is attached, and so cannot be dropped. */
		refuse_if_building(named->table);
		add_step(&job->steps, psprintf("REINDEX INDEX CONCURRENTLY %s", qualified_name(index)));
	}

	/* Even an empty table costs a build something. */
	if (job->steps != NIL)
		job->bytes = stored_bytes(named->table) + BLCKSZ;
	if (wanted->has_expression && (job->steps != NIL || lacks_statistics(wanted, index)))
		add_step(&job->steps, psprintf("ANALYZE %s", qualified_name(named->table)));
	job->position = list_length(rollout->jobs);
	rollout->jobs = lappend(rollout->jobs, job);
	return job;
}

static Named *
name_index(Rollout *rollout, Oid relid, Oid index)
{
	Named *named = palloc(sizeof(Named));

	*named = (Named){relid, OidIsValid(index) ? get_rel_name(index) : choose_name(rollout, relid)};
	if (!OidIsValid(index))
		rollout->named = lappend(rollout->named, named);
	return named;
}

static void
plan_partitioned(Rollout *rollout, const Named *named, Oid index)
{
	bool adopts = !OidIsValid(index) && has_foreign_partition(named->table);
	bool attaches = false;
	List *parts = NIL;
	ListCell *cell;

	check_stack_depth();
	if (!OidIsValid(index) && !adopts)
		add_step(&rollout->opening, step_declare(&rollout->wanted, named));
	foreach (cell, partitions_of(named->table))
	{
		Oid partition = lfirst_oid(cell);

		CHECK_FOR_INTERRUPTS();
		if (is_foreign(partition))
			continue;

		Oid attached = attached_index(partition, index);
		Oid found = find_index(rollout, partition, attached);
		Named *part = name_index(rollout, partition, found);
		List **steps = &rollout->closing;

		if (is_partitioned(partition))
			plan_partitioned(rollout, part, found);
		else
			steps = &plan_leaf(rollout, part, found)->steps;
		parts = lappend(parts, part);
		if (!adopts && !(OidIsValid(attached) && index_flags(attached).valid))
		{
			add_step(steps, step_attach(named, part));
			attaches = true;
		}
	}
	if (adopts)
		add_step(&rollout->closing, step_adopt(&rollout->wanted, named, parts));

	/* The partitions that lacked a part are gone.  Attaching again makes the server count anew. */
	if (OidIsValid(index) && !index_flags(index).valid && !attaches && parts != NIL)
		add_step(&rollout->closing, step_attach(named, linitial(parts)));
}

static int
largest_first(const ListCell *a, const ListCell *b)
{
	const Job *x = lfirst(a);
	const Job *y = lfirst(b);

	ORDER_BY(COMPARE(y->bytes, x->bytes));
	return COMPARE(x->position, y->position);
}

/* Gives each build, largest first, to the lightest batch.  Returns how many batches have work. */
static int
spread(List *jobs, int batches)
{
	List *sorted = list_copy(jobs);
	int count = Min(batches, list_length(jobs));
	int64 *loads = palloc0(sizeof(int64) * count);
	int used = 1;
	ListCell *cell;

	list_sort(sorted, largest_first);
	foreach (cell, sorted)
	{
		Job *job = lfirst(cell);
		int lightest = 0;

		for (int b = 1; b < count && job->bytes > 0; b++)
			if (loads[b] < loads[lightest])
				lightest = b;
		loads[lightest] += job->bytes;
		job->batch = lightest + 1;
		used = Max(used, job->batch);
	}
	return used;
}

static void
add_to_batch(List **steps, int batch, List *statements)
{
	ListCell *cell;

	foreach (cell, statements)
	{
		Step *step = palloc(sizeof(Step));

		*step = (Step){batch, lfirst(cell)};
		*steps = lappend(*steps, step);
	}
}

/* Each Step that is left, in the order in which to run them. */
List *
rollout_steps(const char *ddl, int batches)
{
	Rollout rollout = {.wanted = wanted_index(ddl, false)};
	Oid relid = rollout.wanted.relid;
	Oid index = find_index(&rollout, relid, InvalidOid);
	Named *named = name_index(&rollout, relid, index);
	List *steps = NIL;
	ListCell *cell;

	if (!is_partitioned(relid))
		plan_leaf(&rollout, named, index);
	else
	{
		plan_partitioned(&rollout, named, index);
		if (!index_flags(index).valid)
			add_step(&rollout.closing, step_verify(named));
	}

	int last = spread(rollout.jobs, batches);

	add_to_batch(&steps, 1, rollout.drops);
	add_to_batch(&steps, 1, rollout.opening);
	for (int batch = 1; batch <= last; batch++)
		foreach (cell, rollout.jobs)
			if (((Job *) lfirst(cell))->batch == batch)
				add_to_batch(&steps, batch, ((Job *) lfirst(cell))->steps);
	add_to_batch(&steps, last, rollout.closing);
	if (steps == NIL)
		ereport(NOTICE,
				errmsg("nothing is left to do: index \"%s\" is built and valid", named->name));
	return steps;
}
