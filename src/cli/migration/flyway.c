/* Writes a migration for Flyway: a script, and the file that configures it. */
#include "cli/client.h"

#include "cli/common/messages.h"
#include "cli/migration/format.h"

/* A name or a constant can hold "${...}", which Flyway would replace. */
#define CONFIGURATION "executeInTransaction=false\nplaceholderReplacement=false\nencoding=UTF-8\n"

#define LOCK_NOTE                                                                                  \
	"-- Set flyway.postgresql.transactional.lock=false, or a concurrent build waits for ever\n"    \
	"-- for the transaction that holds Flyway's own lock.\n\n"

/* Compares versions such as "1.10__a.sql" and "1_9__b.sql", part by part. */
static bool
is_later(const char *a, const char *b)
{
	while (isdigit((unsigned char) *a) || isdigit((unsigned char) *b))
	{
		char *a_end;
		char *b_end;
		int64 left = strtoll(a, &a_end, 10);
		int64 right = strtoll(b, &b_end, 10);

		if (left != right)
			return left > right;
		a = a_end + (a_end > a && *a_end != '\0');
		b = b_end + (b_end > b && *b_end != '\0');
	}
	return false;
}

/* Only the version's last part rises, so that the project's next one can still follow it. */
static void
read_flyway_history(History *history, const char *after)
{
	Words names = history_files(history, ".sql");
	const char *latest = "";

	refuse_after(after);
	for (int i = 0; i < names.count; i++)
		if (names.items[i][0] == 'V' && strstr(names.items[i], "__") != NULL &&
			is_later(names.items[i] + 1, latest))
			latest = names.items[i] + 1;

	const char *part = latest[0] != '\0' ? strstr(latest, "__") : latest;

	while (part > latest && isdigit((unsigned char) part[-1]))
		part--;
	history->stem = pnstrdup(latest, part - latest);
	history_follow(history, part);
}

/* Flyway's free edition has no undo, so the way down is a comment. */
static void
add_flyway(History *history, const Migration *migration)
{
	const char *name = psprintf("V%s%s__" STEM ".sql", history->stem, next_version(history));

	if (history->names.count == 0)
		say("Flyway needs flyway.postgresql.transactional.lock=false for a concurrent build.");
	history_add_file(history, name,
					 psprintf("%s" LOCK_NOTE "%s%s%s", heading(migration, "--"),
							  each_line(&migration->up, "", as_is, ";"),
							  migration->down.count > 0 ? "\n-- To undo:\n" : "",
							  each_line(&migration->down, "-- ", as_is, ";")));
	history_add_file(history, psprintf("%s.conf", name), CONFIGURATION);
}

const MigrationFormat flyway_format = {.name = "flyway",
									   .suffix = ".sql",
									   .comment = "--",
									   .read_history = read_flyway_history,
									   .add = add_flyway};
