/*
 * Makes a report for each database of a server, with one more connection at a time.
 *
 * Advice needs a database's catalog and statistics, so it can be asked for only there.
 */
#include "cli/client.h"

#include "cli/common/extension.h"
#include "cli/common/messages.h"
#include "cli/report/databases.h"

/* A limit of -2 marks a database whose drop was interrupted. */
#define DATABASES_SQL                                                                              \
	"SELECT datname, has_database_privilege(oid, 'CONNECT') AS may_connect FROM pg_database"       \
	" WHERE datallowconn AND NOT datistemplate AND datconnlimit <> -2 ORDER BY datname"

/* Returns how many.  A database without the extension, or closed to the role, is passed over. */
int
collect_all_databases(const Options *options, bool with_lines, Report **reports)
{
	Options first = *options;
	int count = 0;

	if (options->snapshot || options->before || options->logs.count > 0 ||
		options->replicas.count > 0 || options->only.count > 0 || options->skip.count > 0)
		fail_usage(
			"--all does not go with --snapshot, --before, --log, --replica, --only or --skip");

	/* As for vacuumdb: the database that has the role's name seldom exists. */
	if (first.dbname == NULL && getenv("PGDATABASE") == NULL && getenv("PGSERVICE") == NULL)
		first.dbname = "postgres";

	Server *lister = server_connect(&first);
	PGresult *databases = query(lister, DATABASES_SQL);

	*reports = pg_malloc(sizeof(Report) * PQntuples(databases));
	foreach_row (database, databases)
	{
		const char *name = text_of(database, "datname");

		if (!is_true(database, "may_connect"))
		{
			warn_that(NULL, "passing over database \"%s\", to which this role may not connect",
					  name);
			continue;
		}

		Server *server = server_open_database(lister, name);

		if (has_extension(server))
		{
			require_extension(server);

			Cluster cluster = cluster_open(server, options);

			(*reports)[count++] = report_collect(&cluster, options, with_lines);
		}
		else
			say("Passing over database \"%s\", which lacks the extension.", name);
		PQfinish(server->connection);
	}
	if (count == 0)
		fail("In each database that is to be advised, run: CREATE EXTENSION " PROGRAM,
			 "no database of this server has the extension");
	return count;
}
