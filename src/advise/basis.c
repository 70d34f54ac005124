/*
 * Says where the counts, sizes and statistics behind a piece of advice came from.
 *
 * Nothing is said in the usual case, where all were measured in this database.
 */
#include "advise/basis.h"

#include "advise/caveats.h"
#include "profile/imported.h"

/* That of the statement that gains most. */
static Origin
origin_of(const Advising *advising, const Advice *advice)
{
	const StatementInfo *first = linitial(advice->statements);

	return advising->estimated ? ORIGIN_ESTIMATED : first->record->statement->origin;
}

/* The advice has its statements. */
bool
advice_is_estimated(const Advising *advising, const Advice *advice)
{
	return origin_of(advising, advice) >= ORIGIN_COUNTED;
}

/* One statement that surely uses the index is enough.  A companion must come with its culprit. */
static bool
is_doubtful(const Advice *advice)
{
	const Table *table = advice->candidate->table;

	for (const Harm *harm = table->harms; harm < table->harms + table->nharms; harm++)
		if (harm->companion == advice->candidate && harm->culprit->chosen)
			return false;
	foreach_ptr (StatementInfo, info, advice->statements)
		if (info->record->statement->origin != ORIGIN_DOUBTFUL)
			return false;
	return true;
}

void
advice_add_basis(const Advising *advising, Advice *advice)
{
	static const char *const counts[] = {
		[ORIGIN_OBSERVED] = "measured counts",
		[ORIGIN_LOGGED] = "measured counts from logged plans",
		[ORIGIN_COUNTED] = "estimates that agree with the blocks in pg_stat_statements",
		[ORIGIN_ESTIMATED] = "estimates alone",
		[ORIGIN_GUESSED] = "estimates for guessed values",
		[ORIGIN_DOUBTFUL] = "estimates for guessed values"};
	Origin origin = origin_of(advising, advice);

	if (imported_shards(advice->table->sample).count > 0)
		advice_add_caveat(advice, psprintf("it rests on %s, and on the statistics of the largest "
										   "shard",
										   counts[origin]));
	else if (imported_profile(advice->table->sample) != NULL)
		advice_add_caveat(advice, psprintf("it rests on %s, and on the sizes and statistics of %s",
										   counts[origin], imported_source_name()));
	else if (origin != ORIGIN_OBSERVED && !advising->estimated)
		advice_add_caveat(advice, psprintf("it rests on %s", counts[origin]));
	if (is_doubtful(advice))
	{
		advice_add_caveat(advice, "other values fit the counters as well and would not use it, so "
								  "check it against a log first");
		advice->ready = false;
	}
	else if (origin >= ORIGIN_GUESSED)
		advice_add_caveat(advice, "the real values may not use it, which a log would show");
}
