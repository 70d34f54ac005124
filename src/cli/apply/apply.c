/*
 * "apply": shows the steps, asks, and runs them.
 *
 * It keeps no state: the server says which steps are left, whether after a
 * lock timeout or in a later run.
 */
#include "cli/client.h"

#include <limits.h>
#include <unistd.h>

#include "common/string.h"

#include "cli/apply/apply.h"
#include "cli/apply/progress.h"
#include "cli/apply/remedies.h"
#include "cli/apply/verify.h"
#include "cli/common/advice.h"
#include "cli/common/connect.h"
#include "cli/common/files.h"
#include "cli/common/messages.h"
#include "cli/common/plan.h"
#include "cli/common/pooler.h"
#include "cli/common/session.h"
#include "cli/common/text.h"
#include "cli/snapshot/adviser.h"

/* With pauses that double, this outlasts a transaction of some minutes. */
#define DEFAULT_RETRIES 10
#define FIRST_PAUSE_SECONDS 1
#define LONGEST_PAUSE_SECONDS 30

/* One can be gone by now: two new indexes can replace the same. */
#define REPLACED_SQL                                                                               \
	"SELECT index_name FROM unnest($1::text[]) index_name"                                         \
	" WHERE to_regclass(index_name) IS NOT NULL"

/* Release 1.0 has no restore_steps. */
#define DROPS_SQL                                                                                  \
	"SELECT ddl, coalesce(to_jsonb(d) -> 'restore_steps', jsonb_build_array(restore_ddl)) AS "     \
	"restore"                                                                                      \
	" FROM " EXT "idx_advice_drops() d"                                                            \
	" WHERE index_name = to_regclass($1::text)"

typedef struct Applier
{
	Server *server;  /* says which steps are left */
	Server *target;  /* the same, unless the advice is made on a copy */
	Server *builder; /* a connection of its own, so that the other can watch it */
	const char *builder_pid;
	int retries;
	bool verifies;
	int failures; /* in a row */
	int pause;    /* the last one, in seconds */
} Applier;

/* Prints the steps as a script that psql could run, with everything else in comments. */
static void
print_plan(Server *server, const Options *options, const PlannedIndex *rollouts, int count)
{
	for (const PlannedIndex *rollout = rollouts; rollout < rollouts + count; rollout++)
	{
		print_result(psprintf("%s\n-- %s\n",
							  painted(stdout, BOLD, psprintf("-- %s", rollout->title)),
							  rollout->reason));
		foreach_row (step, rollout->steps)
			print_result(psprintf("%s;\n", visible(text_of(step, "sql"))));
		foreach_row (old, query(server, REPLACED_SQL, rollout->replaces))
			print_result(psprintf(options->drop_replaced
									  ? "-- Then drop %s, which it replaces.\n"
									  : "-- It replaces %s, which stays without --drop-replaced.\n",
								  visible(text_of(old, "index_name"))));
		print_result("\n");
	}
}

static const char *
work_of(int indexes, int remedies)
{
	const char *build = counted(indexes, "index", "indexes");
	const char *run = counted(remedies, "remedy", "remedies");

	if (remedies == 0)
		return psprintf("Build %s", build);
	return indexes == 0 ? psprintf("Run %s", run) : psprintf("Run %s and build %s", run, build);
}

/* Exits unless the answer is yes. */
static void
ask_to_go_on(const Server *server, const char *work)
{
	fprintf(stderr, "%s in database \"%s\"? [y/N] ", work, visible(PQdb(server->connection)));

	char *answer = pg_get_line(stdin, NULL);

	if (answer == NULL || !isatty(STDIN_FILENO))
		fputc('\n', stderr);
	if (answer == NULL)
		fail("To go ahead without being asked, add --yes.", "no answer, so nothing was changed");
	answer += strspn(answer, " \t");
	answer[strcspn(answer, " \t\r\n")] = '\0';
	if (pg_strcasecmp(answer, "y") != 0 && pg_strcasecmp(answer, "yes") != 0)
	{
		say("Nothing was changed.");
		exit(EXIT_TROUBLE);
	}
}

/* Opens the connection that builds.  The first one then watches its progress. */
static Applier
start_applying(Server *server, Server *target, const Options *options)
{
	Server *builder = server_open_again(target);

	session_keep_settings(builder);
	return (Applier){server,
					 target,
					 builder,
					 psprintf("%d", backend_pid(builder)),
					 options->retries ? (int) strtol(options->retries, NULL, 10) : DEFAULT_RETRIES,
					 options->verify != NULL};
}

/*
 * Returns true on success.  After a lock timeout or a deadlock it pauses and returns false,
 * until the retries are used up.  Any other error exits.
 */
static bool
run_step(Applier *applier, const char *sql)
{
	Progress progress = {applier->target, applier->builder_pid};
	PGresult *result = execute_alone(applier->builder, sql, progress_show, &progress);
	bool busy = failed_with(result, LOCK_NOT_AVAILABLE) || failed_with(result, DEADLOCK_DETECTED);

	status_clear();
	if (succeeded(result))
		return true;
	if (!busy || applier->failures == applier->retries)
		fail_with(applier->builder, result);
	applier->failures++;
	applier->pause = applier->failures == 1 ? FIRST_PAUSE_SECONDS
											: Min(2 * applier->pause, LONGEST_PAUSE_SECONDS);
	say("  The table is busy; retry %d of %d in %d s.", applier->failures, applier->retries,
		applier->pause);
	sleep(applier->pause);
	return false;
}

/* For a command that stands alone, and can simply be tried again.  It is also a Dropper. */
static void
run_command(void *argument, const char *sql)
{
	Applier *applier = argument;

	applier->failures = 0;
	do
		say("%s", visible(sql));
	while (!run_step(applier, sql));
}

/*
 * A copy does not learn what has been built, so its steps are run in the form that can be
 * repeated.
 */
static bool
run_planned_step(Applier *applier, Row step)
{
	if (applier->target == applier->server)
		return run_step(applier, text_of(step, "sql"));
	foreach_row (statement, items_of(applier->server, step, "rerun_sql"))
		if (!run_step(applier, text_of(statement, "item")))
			return false;
	return true;
}

/* Returns how many of the steps were not run. */
static int
run_steps(Applier *applier, const PGresult *steps)
{
	foreach_row (step, steps)
	{
		/* The plan has shown each statement in full.  Release 1.0 has nothing shorter. */
		say("[%d/%d] %s%s%s", step.number + 1, PQntuples(steps),
			visible(text_of(step, has(step, "action") ? "action" : "sql")),
			has(step, "on_table") ? " " : "",
			visible(text_of(step, has(step, "on_index") ? "on_index" : "on_table")));
		if (!run_planned_step(applier, step))
			return PQntuples(steps) - step.number;
		if (applier->verifies)
			verify_mark(applier->server, step);
	}
	return 0;
}

/* A failed build leaves an invalid index to drop first, so each try asks for the steps anew. */
static void
build(Applier *applier, const PlannedIndex *rollout)
{
	int fewest_left = INT_MAX;

	applier->failures = 0;
	for (int left; (left = run_steps(applier, rollout_steps(applier->server, rollout->ddl, NULL)));)
	{
		/* Getting further starts the count again. */
		if (left < fewest_left)
			applier->failures = 1;
		fewest_left = Min(left, fewest_left);
	}
	print_result(psprintf("Built the index on %s.\n", rollout->title));
}

/*
 * Drops a replaced index only if the server, now that the new one stands, lists it as safe
 * to drop.
 */
static void
drop_replaced(Applier *applier, const char *index)
{
	PGresult *drops = query(applier->server, DROPS_SQL, index);
	Row drop = {drops};

	if (PQntuples(drops) == 0)
	{
		warn_that(NULL, "keeping %s, which idx_advice_drops() does not list", visible(index));
		return;
	}

	/* This is read first, so that no failure can come between the drop and its way back. */
	PGresult *restore = query(applier->server, "SELECT jsonb_array_elements_text($1::jsonb) AS sql",
							  text_of(drop, "restore"));

	run_command(applier, text_of(drop, "ddl"));
	print_result(psprintf("Dropped %s. To bring it back:", visible(index)));
	foreach_row (step, restore)
		print_result(
			psprintf("%s%s;\n", step.number == 0 ? " " : "", visible(text_of(step, "sql"))));
}

static void
drop_all_replaced(Applier *applier, const PlannedIndex *rollout)
{
	foreach_row (old, query(applier->server, REPLACED_SQL, rollout->replaces))
		drop_replaced(applier, text_of(old, "index_name"));
}

int
apply_run(const Options *options)
{
	if (options->snapshot != NULL && !options->dry_run)
		fail_usage("apply takes --snapshot only with --dry-run; to build, connect to the database");

	if (options->verify != NULL && options->dry_run)
		fail_usage("--verify needs the indexes built, so it does not go with --dry-run");

	Cluster cluster = adviser_open(options);
	Server *server = cluster.primary;
	Server *target = cluster.host ? cluster.host : server;

	if (is_standby(target) && !options->dry_run)
		fail("Connect to the primary, and name this server with --replica.",
			 "cannot build indexes on a standby");

	/* A concurrent build runs outside a transaction, so its settings are the session's. */
	if (!options->dry_run)
		session_require_own(target, "apply");
	if (options->verify != NULL)
		verify_begin(&cluster, options->verify);
	if (options->proved && !options->yes && !options->dry_run &&
		server_release(server) >= RELEASE(1, 1)) /* an older one is refused below */
		ask_to_go_on(target, "Prove the advice, which blocks writes to its tables meanwhile,");

	const char *document = advice_document(server, options, false);
	PlannedIndex *rollouts;
	int count = rollouts_of(server, options, document, true, &rollouts);
	int remedies;
	Words commands = plan_remedies(server, options, document, &remedies);

	for (int i = 0; i < count && options->verify != NULL; i++)
		if (rollouts[i].for_tenants)
			fail("Leave out --verify, or that advice with --skip. \"" PROGRAM
				 " report\" shows the outcome later.",
				 "--verify cannot take back an index that is built for several tenants");
		else if (rollouts[i].distributed)
			fail("Leave out --verify, or that advice with --skip.",
				 "--verify cannot judge an index on Citus shards");
	if (count + remedies == 0)
		say("There is nothing to apply.");
	if (count + remedies == 0 && options->verify == NULL)
		return EXIT_SUCCESS;
	print_plan(server, options, rollouts, count);
	if (options->dry_run)
		return EXIT_SUCCESS;
	if (count + remedies > 0 && !options->yes)
		ask_to_go_on(target, work_of(count, remedies));

	Applier applier = start_applying(server, target, options);

	server->quiet = true; /* the plan has shown its notices */
	hint_on_failure("A REINDEX that did not finish leaves an invalid index, which \"" PROGRAM
					" report\" lists among those to drop.");
	for (int i = 0; i < commands.count; i++)
		run_command(&applier, commands.items[i]);
	if (remedies > 0)
		print_result(psprintf("Ran %s.\n", counted(remedies, "remedy", "remedies")));
	hint_on_failure("Run \"" PROGRAM " apply\" again to resume. It first drops any invalid index "
					"that this run has left.");
	for (const PlannedIndex *rollout = rollouts; rollout < rollouts + count; rollout++)
	{
		build(&applier, rollout);
		if (options->drop_replaced && options->verify == NULL)
			drop_all_replaced(&applier, rollout);
	}
	if (options->verify == NULL)
		return EXIT_SUCCESS;
	verify_finish(&cluster, options->verify, run_command, &applier);
	for (const PlannedIndex *rollout = rollouts; rollout < rollouts + count; rollout++)
		if (options->drop_replaced && verify_passed(server, rollout->steps))
			drop_all_replaced(&applier, rollout);
	return EXIT_SUCCESS;
}
