/*
 * "apply --verify": waits for real traffic, and takes back the indexes that did harm.
 *
 * Its only state is a comment on each index that it has built and has yet to judge.  So a
 * run can end at any point and the next one goes on, and no other index is ever dropped.
 */
#include "cli/client.h"

#include <math.h>

#include "cli/apply/verify.h"
#include "cli/common/messages.h"
#include "cli/common/files.h"
#include "cli/common/text.h"

/* The connections are used this often, so that no firewall takes them for dead. */
#define LONGEST_SLEEP_SECONDS 60

/* It names the table's OID, since CREATE TABLE LIKE and a dump copy comments. */
#define MARK                                                                                       \
	"'pg_idxadvise apply --verify has yet to judge this index: table ' || indrelid || ', built '"

#define MARK_SQL                                                                                   \
	"SELECT format('COMMENT ON INDEX %s IS %L', indexrelid::regclass,"                             \
	"   " MARK " || trunc(extract(epoch FROM now()), 3)) AS sql"                                   \
	" FROM pg_index WHERE indexrelid = to_regclass($1::text)"

#define MARKED                                                                                     \
	"WITH marked AS (SELECT * FROM (SELECT indexrelid, indrelid, indisvalid,"                      \
	"   substring(description FROM '^' || " MARK " || '(\\d{1,12}\\.\\d{3})$')::numeric AS built"  \
	"   FROM pg_index JOIN pg_description ON objoid = indexrelid AND classoid = "                  \
	"'pg_class'::regclass"                                                                         \
	" ) m WHERE built IS NOT NULL) "

/*
 * A partitioned index that is not valid has yet to be finished.  Any other was half dropped.
 * A partition that is newer than the index got its part from the server, without a comment.
 */
#define PENDING_SQL                                                                                \
	MARKED "SELECT indexrelid, indrelid, indexrelid::regclass AS name, indisvalid,"                \
		   "   EXISTS (SELECT FROM pg_partition_tree(marked.indexrelid) JOIN pg_index part"        \
		   "     ON part.indexrelid = relid WHERE part.indrelid < marked.indexrelid"               \
		   "     AND relid NOT IN (SELECT indexrelid FROM marked)) AS has_foreign_parts,"          \
		   "   to_timestamp(built) < now() - interval '30 days' AS overdue"                        \
		   " FROM marked JOIN pg_class c ON c.oid = indexrelid"                                    \
		   " WHERE NOT relispartition AND (indisvalid OR relkind = 'i')"                           \
		   "   AND pg_has_role(relowner, 'USAGE') ORDER BY built"

#define SECONDS_LEFT_SQL                                                                           \
	MARKED "SELECT max(built) + extract(epoch FROM $1::interval) - extract(epoch FROM now())"      \
		   " FROM marked WHERE built <= extract(epoch FROM now())"

#define UNMARK_SQL                                                                                 \
	MARKED "SELECT format('COMMENT ON INDEX %s IS NULL', indexrelid::regclass) AS sql FROM marked" \
		   " WHERE indexrelid = $1::oid OR pg_partition_root(indexrelid) = $1::oid"

#define PASSED_SQL                                                                                 \
	MARKED "SELECT FROM pg_index WHERE indexrelid = to_regclass($1::text)"                         \
		   " AND indexrelid NOT IN (SELECT indexrelid FROM marked)"

/* One or two calls that were slower do not condemn an index, but neither do they clear it. */
#define OUTCOMES_SQL                                                                               \
	"SELECT indexrelid, index_status, ddl, drop_ddl, sum(pages_saved) AS pages,"                   \
	"   sum(ms_saved) AS ms, sum(calls_after) FILTER (WHERE index_used OR pages_saved <> 0) AS "   \
	"calls,"                                                                                       \
	"   count(*) FILTER (WHERE status = 'not_run' OR (status = 'slower' AND calls_after < 3))"     \
	"     AS awaited FROM " EXT "idx_advice_outcomes() GROUP BY 1, 2, 3, 4"

#define REMEMBERED_SQL                                                                             \
	"SELECT FROM " EXT "idx_advice_outcomes() WHERE index_state = 'dropped' AND ddl = $1::text"

#define RESUME "\"apply --verify DURATION --max-indexes 0\" goes on, and builds nothing more"

#define DISMISS_SQL "SELECT " EXT "idx_advice_dismiss($1::text, 'apply --verify took it back')"

/* What all the nodes have measured of one index. */
typedef struct Judgement
{
	const char *ddl; /* NULL if they have nothing */
	const char *drop_ddl;
	bool slower; /* on some node */
	bool slower_on_primary;
	bool undecided; /* on some node, where it may yet save more than it has cost */
	double calls;
	double pages_saved;
	double ms_saved;
	double awaited; /* statements that have yet to run, or to run often enough */
} Judgement;

/* Exits unless this run can verify, and is the only one that does. */
void
verify_begin(const Cluster *cluster, const char *duration)
{
	Server *server = cluster->primary;

	if (cluster->from_snapshot)
		fail("Compare two captures instead.", "--verify needs the extension in the database");
	for (int i = -1; i < cluster->nreplicas; i++)
		if (server_release(i < 0 ? server : cluster->replicas[i]) < RELEASE(1, 1))
			fail("Install it, and run ALTER EXTENSION pg_idxadvise UPDATE.",
				 "--verify needs release 1.1 of the extension on every server");

	PGresult *valid = try_query(server, "SELECT WHERE $1::interval >= '0'", duration);

	if (!succeeded(valid) || PQntuples(valid) == 0)
		fail_usage("--verify needs a duration such as 30min or 2h, not \"%s\"", visible(duration));
	if (PQntuples(query(server, "SELECT WHERE pg_try_advisory_lock(hashtext($1::text), 0)",
						PROGRAM " verify")) == 0)
		fail("Wait for it to end, or interrupt it.",
			 "another \"apply --verify\" is at work in this database");
	if (PQntuples(query(server, "SELECT WHERE pg_has_role('pg_read_all_stats', 'USAGE')")) == 0)
		warn_that("Those of other roles take pg_read_all_stats.",
				  "only your own statements count in judging an index");
}

static bool
creates_index(Row step)
{
	const char *action = text_of(step, "action");

	return strcmp(action, "build") == 0 || strcmp(action, "declare") == 0 ||
		   strcmp(action, "adopt") == 0;
}

/* For a row of idx_advice_rollout() that has just been run. */
void
verify_mark(Server *server, Row step)
{
	if (creates_index(step))
		foreach_row (mark, query(server, MARK_SQL, text_of(step, "on_index")))
			query(server, text_of(mark, "sql"));
}

/* Until the newest index has had its time, which it may have had in an earlier run. */
static void
await_traffic(const Cluster *cluster, const char *duration)
{
	for (bool first = true;; first = false)
	{
		PGresult *result = query(cluster->primary, SECONDS_LEFT_SQL, duration);
		double left = strtod(PQgetvalue(result, 0, 0), NULL);

		PQclear(result);
		if (left <= 0)
			return;
		if (first)
			say("Watching traffic for %s. If this is interrupted, " RESUME ".",
				counted(ceil(left), "second", "seconds"));
		pg_usleep((long) ceil(Min(left, LONGEST_SLEEP_SECONDS) * 1e6));
		for (int i = 0; i < cluster->nreplicas; i++)
			PQclear(query(cluster->replicas[i], "SELECT"));
	}
}

static Judgement
judgement_of(Row index, PGresult **outcomes, int nodes)
{
	Judgement sum = {0};

	for (int i = 0; i < nodes; i++)
		foreach_row (outcome, outcomes[i])
			if (strcmp(text_of(outcome, "indexrelid"), text_of(index, "indexrelid")) == 0)
			{
				sum.ddl = text_of(outcome, "ddl");
				sum.drop_ddl = text_of(outcome, "drop_ddl");
				sum.slower |= strcmp(text_of(outcome, "index_status"), "slower") == 0;
				sum.slower_on_primary |= i == 0 && sum.slower;
				sum.undecided |= strcmp(text_of(outcome, "index_status"), "not_run") == 0 &&
								 number_of(outcome, "pages") < 0;
				sum.calls += number_of(outcome, "calls");
				sum.pages_saved += number_of(outcome, "pages");
				sum.ms_saved += number_of(outcome, "ms");
				sum.awaited += number_of(outcome, "awaited");
			}
	return sum;
}

static const char *
figures(const Judgement *judgement)
{
	const char *verbs[] = {"saved ", "cost "};
	bool more_pages = judgement->pages_saved < 0;
	bool more_time = judgement->ms_saved < 0;

	return psprintf("in %s it %s%s and %s%s ms", counted(judgement->calls, "call", "calls"),
					verbs[more_pages], counted(fabs(judgement->pages_saved), "page", "pages"),
					more_time == more_pages ? "" : verbs[more_time],
					figure_text(fabs(judgement->ms_saved)));
}

static void
unmark(Server *server, Row index)
{
	foreach_row (mark, query(server, UNMARK_SQL, text_of(index, "indexrelid")))
		query(server, text_of(mark, "sql"));
}

static void
take_back(Server *server, Row index, const Judgement *judgement, Dropper drop, void *argument)
{
	const char *name = visible(text_of(index, "name"));

	if (is_true(index, "has_foreign_parts") || *judgement->drop_ddl == '\0')
	{
		warn_that("If it is to go, drop it yourself.",
				  "keeping %s, since others have made parts of it or rely on it, though %s", name,
				  figures(judgement));
		return;
	}

	/* The primary remembers only harm that it saw itself, so any other is noted before the drop. */
	if (!judgement->slower_on_primary)
		query(server, DISMISS_SQL, judgement->ddl);
	drop(argument, judgement->drop_ddl);
	print_result(psprintf("Took back %s: %s.\n", name, figures(judgement)));

	/* It judges by the statements of all roles, of which we may have seen only some. */
	if (judgement->slower_on_primary &&
		PQntuples(query(server, REMEMBERED_SQL, judgement->ddl)) == 0)
		query(server, DISMISS_SQL, judgement->ddl);
}

static bool
does_harm(const Judgement *judgement)
{
	return judgement->slower && !judgement->undecided && judgement->pages_saved < 0;
}

/* The indexes of a table can share the blame for one's fault, so only the worst goes in one run. */
static bool
is_worst_of_table(Row index, const Judgement *judgements)
{
	double own = judgements[index.number].pages_saved;

	foreach_row (other, index.result)
		if (strcmp(text_of(other, "indrelid"), text_of(index, "indrelid")) == 0 &&
			does_harm(&judgements[other.number]) &&
			(judgements[other.number].pages_saved < own ||
			 (judgements[other.number].pages_saved == own && other.number < index.number)))
			return false;
	return true;
}

static void
keep(Server *server, Row index, const Judgement *judgement)
{
	const char *name = visible(text_of(index, "name"));
	bool decided =
		is_true(index, "overdue") || (judgement->ddl != NULL && judgement->awaited == 0 &&
									  !judgement->undecided && !does_harm(judgement));

	print_result(
		psprintf("Kept %s%s: %s.\n", name, decided ? "" : " until the next run",
				 judgement->calls > 0 ? figures(judgement) : "none of its statements has used it"));
	if (decided)
		unmark(server, index);
	else if (does_harm(judgement))
		say("  It is to be measured again without the worse index of its table.");
	else if (judgement->undecided)
		say("  Statements that have yet to run, or that did not run before it, may make up for "
			"that.");
	else if (judgement->calls > 0)
		say("  It waits for more calls of %s.",
			counted(judgement->awaited, "statement", "statements"));
}

/* Judges the indexes that this run or an earlier one has built. */
void
verify_finish(const Cluster *cluster, const char *duration, Dropper drop, void *argument)
{
	Server *server = cluster->primary;
	int nodes = 1 + cluster->nreplicas;
	PGresult **outcomes = pg_malloc(sizeof(PGresult *) * nodes);

	hint_on_failure("If indexes are left to judge, " RESUME ".");
	await_traffic(cluster, duration);
	for (int i = 0; i < nodes; i++)
		outcomes[i] = query(i == 0 ? server : cluster->replicas[i - 1], OUTCOMES_SQL);

	PGresult *pending = query(server, PENDING_SQL);
	Judgement *judgements = pg_malloc(sizeof(Judgement) * PQntuples(pending));

	foreach_row (index, pending)
		judgements[index.number] = judgement_of(index, outcomes, nodes);
	foreach_row (index, pending)
	{
		Judgement judgement = judgements[index.number];

		if (!is_true(index, "indisvalid"))
		{
			drop(argument, psprintf("DROP INDEX CONCURRENTLY %s", text_of(index, "name")));
			print_result(psprintf("Finished dropping %s.\n", visible(text_of(index, "name"))));
		}
		else if (does_harm(&judgement) && is_worst_of_table(index, judgements))
			take_back(server, index, &judgement, drop, argument);
		else
			keep(server, index, &judgement);
	}
	pg_free(judgements);
	pg_free(outcomes);
}

/* Has the index that these steps built or finished been judged, and kept for good? */
bool
verify_passed(Server *server, const PGresult *steps)
{
	foreach_row (step, steps)
		if (has(step, "on_index") && strcmp(text_of(step, "action"), "drop") != 0 &&
			PQntuples(query(server, PASSED_SQL, text_of(step, "on_index"))) == 0)
			return false;
	return true;
}
