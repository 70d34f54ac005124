/*
 * Gives remedies for the statements of one run of the advice, and fits the advice to them.
 *
 * Upkeep that does nearly as well as an index takes its place.  A rewrite or a setting
 * does not: whoever looks after the database often cannot change the application.
 */
#include "remedies/remedies.h"

#include "access/table.h"
#include "optimizer/plancat.h"

#include "advise/advise.h"
#include "advise/caveats.h"
#include "advise/labels.h"
#include "lookups.h"
#include "remedies/cure.h"

typedef struct Seeking
{
	Advising *advising;
	KnownHealth known;
	bool *sought;   /* by statement */
	Remedy **found; /* the same */
} Seeking;

/* A remedy would have to read its rows, or rewrite a text that Citus wrote and no user did. */
static bool
ran_on_shards(const Statement *statement)
{
	for (const TableScan *scan = statement->scans; scan < statement->scans + statement->nscans;
		 scan++)
		if (is_distributed(table_named(scan->schema, scan->table)) ||
			shard_named(scan->schema, scan->table) != NULL)
			return true;
	return false;
}

static Remedy *
remedy_for(Seeking *seeking, StatementInfo *info)
{
	ptrdiff_t s = info - seeking->advising->statements;
	const Statement *statement = info->record->statement;

	/* Its values are guessed, and it may not do the work that a remedy would promise to save. */
	if (statement->origin == ORIGIN_DOUBTFUL ||
		(statement->origin == ORIGIN_GUESSED && statement->at_risk))
		return NULL;
	if (!seeking->sought[s] && !ran_on_shards(statement))
		seeking->found[s] = find_cure(info, &seeking->known);
	seeking->sought[s] = true;
	return seeking->found[s];
}

static bool
is_needed_by_other(const Advising *advising, const Advice *advice)
{
	foreach_ptr (Advice, each, advising->advice)
		if (list_member_ptr(each->needs, advice))
			return true;
	return false;
}

/* By the statistics; 0 if the table is locked or gone. */
static double
row_bytes(Oid relid)
{
	Relation table = table_try_open(relid);
	double bytes = table != NULL ? get_rel_data_width(table, NULL) : 0;

	if (table != NULL)
		table_close(table, AccessShareLock);
	return bytes;
}

static bool
reads_key(const IndexDef *index, const Key *key)
{
	for (int c = 0; c < key->columns.count; c++)
		if (index_reads(index, key->columns.items[c]))
			return true;
	return key->name != NULL && index_reads(index, key->name);
}

static bool
could_use_existing_index(const Table *table, const TableScan *scan)
{
	for (const IndexDef *index = table->indexes; index < table->indexes + table->nindexes; index++)
	{
		if (index_serves(index, scan))
			return true;
		for (int t = 0; t < scan->nquals; t++)
			if (reads_key(index, &scan->quals[t].key))
				return true;
		for (int k = 0; k < scan->norder; k++)
			if (reads_key(index, &scan->order[k]))
				return true;
	}
	return scan->type != SCAN_SEQUENTIAL;
}

/*
 * Seeking a remedy takes as long as advising, and most indexes are beyond doubt.  Without
 * the index each scan needs another on one of its columns, or else reads all the live rows.
 */
static bool
could_be_needless(const Advice *advice)
{
	double rows = 0;

	foreach_ptr (const Gain, gain, advice->gains)
		if (!could_use_existing_index(&advice->table->search, &gain->worst->scan))
			rows += (double) gain->worst->scan.counts.rows_read;
	return rows * row_bytes(advice->table->sample) / BLCKSZ < SECOND_GAIN * advice->pages_after;
}

/* Have all its statements a remedy without an index, with which the index would add little? */
static bool
is_needless(Seeking *seeking, const Advice *advice, bool *by_upkeep)
{
	double pages = 0;

	*by_upkeep = true;
	foreach_ptr (StatementInfo, info, advice->statements)
	{
		const Remedy *remedy = remedy_for(seeking, info);

		if (remedy == NULL || is_only_named(remedy) || remedy->indexed_tables != NIL)
			return false;
		pages += remedy->pages_after;
		*by_upkeep &= remedy->query == NULL && remedy->settings == NIL;
	}
	return pages < SECOND_GAIN * advice->pages_after &&
		   !is_needed_by_other(seeking->advising, advice);
}

static void
give_remedy_verdict(StatementInfo *info, const char *detail)
{
	info->verdict = VERDICT_HAS_REMEDY;
	info->detail = detail;
}

/* The advice has left the list.  A statement that another index serves keeps its verdict. */
static void
withdraw(const Advising *advising, const Advice *advice)
{
	List *unserved = advice->statements;

	advice->candidate->advice = NULL;
	foreach_ptr (Advice, each, advising->advice)
		unserved = list_difference_ptr(unserved, each->statements);
	foreach_ptr (StatementInfo, info, unserved)
		give_remedy_verdict(
			info, psprintf("%s would help, but is needless", candidate_label(advice->candidate)));
}

/* Returns the Advice that it has taken off the list. */
static List *
withdraw_needless(Seeking *seeking)
{
	Advising *advising = seeking->advising;
	List *withdrawn = NIL;

	foreach_ptr (Advice, advice, list_copy(advising->advice))
	{
		bool by_upkeep;

		profiles_trim(advising->profiles);
		if (!could_be_needless(advice) || !is_needless(seeking, advice, &by_upkeep))
			continue;
		if (!by_upkeep)
		{
			advice_add_caveat(advice,
							  "a remedy would make this index needless: see idx_advice_remedies()");
			continue;
		}
		advising->advice = list_delete_ptr(advising->advice, advice);
		withdraw(advising, advice);
		withdrawn = lappend(withdrawn, advice);
	}
	return withdrawn;
}

static Seeking
fit_advice(Advising *advising)
{
	int count = advising->nstatements + advising->nat_risk;
	Seeking seeking = {
		advising, {CurrentMemoryContext}, NEW_ARRAY(bool, count), NEW_ARRAY(Remedy *, count)};

	/* The index that gets a needless one's share of the budget may be needless too. */
	while (advise_without(advising, withdraw_needless(&seeking)))
		continue;
	return seeking;
}

/* For a caller that shows only the indexes: it seeks no more remedies than that takes. */
void
withdraw_needless_advice(Advising *advising)
{
	fit_advice(advising);
}

/* A cure that is only named is much work, and is left out where the advice does nearly as well. */
static bool
is_outdone(const Remedy *remedy, const StatementInfo *info)
{
	return is_only_named(remedy) && info->verdict == VERDICT_ADVISED &&
		   (remedy->pages_after == 0 || info->plan == NULL ||
			SECOND_GAIN * remedy->pages_after > info->plan->price.pages);
}

/* Upkeep is listed once, with all the statements that it cures. */
static void
list_remedy(Advising *advising, Remedy *remedy)
{
	foreach_ptr (Remedy, listed,
				 remedy->query == NULL && remedy->commands != NIL ? advising->remedies : NIL)
	{
		bool same =
			listed->query == NULL && list_length(listed->commands) == list_length(remedy->commands);

		for (int c = 0; same && c < list_length(remedy->commands); c++)
			same = strcmp(list_nth(listed->commands, c), list_nth(remedy->commands, c)) == 0;
		if (!same)
			continue;
		listed->statements = list_concat(listed->statements, remedy->statements);
		listed->pages_before += remedy->pages_before;
		listed->pages_after += remedy->pages_after;
		return;
	}
	advising->remedies = lappend(advising->remedies, remedy);
}

static int
best_first(const ListCell *left, const ListCell *right)
{
	const Remedy *a = lfirst(left);
	const Remedy *b = lfirst(right);

	ORDER_BY(is_only_named(a) - is_only_named(b));
	ORDER_BY((a->pages_after == 0) - (b->pages_after == 0));
	ORDER_BY(COMPARE(b->pages_before - b->pages_after, a->pages_before - a->pages_after));
	return COMPARE((StatementInfo *) linitial(a->statements),
				   (StatementInfo *) linitial(b->statements));
}

/*
 * Fills in advising->remedies, and points to them from the verdicts that have been
 * given.  A statement that wastes no rows has a verdict only if it has a remedy.
 */
void
add_remedies(Advising *advising)
{
	Seeking seeking = fit_advice(advising);

	for (int s = 0; s < advising->nstatements + advising->nat_risk; s++)
	{
		StatementInfo *info = &advising->statements[s];
		Remedy *remedy = remedy_for(&seeking, info);

		if (remedy == NULL || is_outdone(remedy, info))
			continue;
		if (s >= advising->nstatements)
			give_remedy_verdict(info, "it throws few rows away, so it needs no index");
		if (info->detail != NULL)
			info->detail = psprintf("%s; idx_advice_remedies() has a remedy of kind %s",
									info->detail, remedy->kind);
		list_remedy(advising, remedy);
	}
	list_sort(advising->remedies, best_first);
}

/* Of pages, to two digits; 0 if it is not known. */
double
remedy_speedup(const Remedy *remedy)
{
	return remedy->pages_after > 0 ? rounded(remedy->pages_before / remedy->pages_after) : 0;
}
