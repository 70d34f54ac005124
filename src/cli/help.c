/*
 * The text of --help: a page for each command, and an overview made from their first lines.
 *
 * The tests compare the options on each page with docs/reference.md, and keep it to 80
 * columns.
 */
#include "cli/client.h"

#include "cli/common/files.h"
#include "cli/common/text.h"
#include "cli/help.h"
#include "cli/migration/migration.h"

#define REPLICA_HELP "      --replica=CONNINFO   add the evidence of this standby; repeatable\n"

#define LOG_HELP                                                                                   \
	"      --log=FILE           take statements from this log or pasted plan;\n"                   \
	"                           repeatable\n"

#define ADVICE_HELP                                                                                \
	"      --only=ID,...        take only the advice with these ids; repeatable\n"                 \
	"      --skip=ID,...        leave out the advice with these ids; repeatable\n"                 \
	"      --since=WHEN         count only statements run since then: 7d, 2025-01-31\n"            \
	"      --max-indexes=N      advise at most this many indexes\n"                                \
	"      --max-size=SIZE      advise at most this much in all, such as 500MB\n"                  \
	"      --snapshot=FILE      advise from what capture wrote, with no connection\n" LOG_HELP     \
		REPLICA_HELP

/* Stands for the names in formatlist.h. */
#define MIGRATION_FORMATS "@formats@"

#define SHIPPING_HELP                                                                              \
	"      --include-not-ready  also build advice that is not ready\n"                             \
	"      --proved             prove the advice first, and keep what helps; this\n"               \
	"                           blocks writes meanwhile, so use a copy\n"

static const struct
{
	const char *command;
	const char *arguments;
	const char *summary;
	const char *options;
	const char *examples;
} pages[] = {
	{"report", "[DBNAME]", "Prints the advice, best first.",
	 "      --format=FORMAT      text (the default), json, markdown, html or\n"
	 "                           prometheus\n"
	 "  -o, --output=FILE        write to this file\n"
	 "      --before=FILE        add what the indexes built since this snapshot did\n"
	 "      --all                report on every database of the server\n"
	 "      --fail-on-advice     exit with code 1 if there is advice\n"
	 "      --prove              build the indexes, measure, and roll back; this\n"
	 "                           blocks writes meanwhile, so use a copy\n" ADVICE_HELP,
	 "  pg_idxadvise report shop\n"
	 "  pg_idxadvise report shop_copy --prove --format html --output advice.html\n"
	 "  pg_idxadvise report --all --since 7d --format prometheus\n"
	 "  pg_idxadvise report -h primary --replica host=standby1 shop\n"},
	{"migration", "[DBNAME]", "Writes the advice as migrations, up and down.",
	 "      --format=FORMAT      " MIGRATION_FORMATS "\n"
	 "  -o, --output=DIR         write new files in this directory\n"
	 "      --batches=N          spread a partitioned table over N migrations\n"
	 "      --after=MIGRATION    the migration to follow: APP.NAME for Django, a\n"
	 "                           revision for Alembic (default: the last in "
	 "DIR)\n" SHIPPING_HELP ADVICE_HELP,
	 "  pg_idxadvise migration shop --format rails --output db/migrate\n"
	 "  pg_idxadvise migration shop --format django --output orders/migrations\n"},
	{"apply", "[DBNAME]", "Builds the advised indexes without blocking writes.",
	 "      --dry-run            only print the steps\n"
	 "  -y, --yes                do not ask first\n"
	 "      --retries=N          lock timeouts to sit out per step (default: 10)\n"
	 "      --verify=DURATION    watch traffic that long; take back what did harm\n"
	 "      --remedies           also run the remedies that block nothing\n"
	 "      --drop-replaced      then drop the indexes that the new ones replace\n" SHIPPING_HELP
		 ADVICE_HELP,
	 "  pg_idxadvise apply shop --dry-run\n"
	 "  pg_idxadvise apply shop --only 3f2a9c01,77d0e4b2\n"},
	{"check", "-- COMMAND...", "Runs a test suite, and fails if it lacks an index.",
	 "      --role=ROLE          the role that the suite connects as (default: the\n"
	 "                           superuser that this program connects as)\n"
	 "      --ignore=FILE        accepted findings, one a line: orders (status)\n",
	 "  pg_idxadvise check -- psql -c 'SELECT * FROM tiny WHERE owner = 2'\n"
	 "  pg_idxadvise check -U postgres --role shop -- python manage.py test\n"},
	{"capture", "[DBNAME]", "Takes a snapshot where the extension cannot be installed.",
	 "  -o, --output=FILE        write to this file\n" LOG_HELP
	 "      --no-values          leave out the values of statistics and statements\n",
	 "  pg_idxadvise capture postgresql://reader@host/shop --output shop.json\n"
	 "  pg_idxadvise capture -h host shop --log postgresql.log.gz -o shop.json\n"},
	{"export", "[DBNAME]", "Prints the evidence as JSON.",
	 "  -o, --output=FILE        write to this file\n" REPLICA_HELP,
	 "  pg_idxadvise export shop --output evidence.json\n"},
	{"import", "[FILE...]", "Merges exported evidence, from files or standard input.", NULL,
	 "  pg_idxadvise export -h production shop | pg_idxadvise import -d shop_copy\n"},
};

static const char common_help[] =
	"\nConnection options, as for psql, with its PG* variables and its files:\n"
	"  -d, --dbname=DBNAME      a database's name, a connection string or a URI\n"
	"  -h, --host=HOST          the server's host, or its socket's directory\n"
	"  -p, --port=PORT          the server's port\n"
	"  -U, --username=USER      the role to connect as\n"
	"  -w, --no-password        never ask for a password\n"
	"  -W, --password           ask for a password before connecting\n"
	"\nOther options:\n"
	"  -V, --version            print the version\n"
	"  -?, --help               print this help; after a command, that command's\n"
	"\nExit codes: 0 success, 1 check or --fail-on-advice found advice, 2 wrong usage,\n"
	"3 any other failure.\n";

/* Of one command, or an overview if it is NULL. */
void
help_print(const char *command)
{
	StringInfoData text;
	StringInfoData examples;

	initStringInfo(&text);
	initStringInfo(&examples);
	if (command == NULL)
		appendStringInfoString(&text, PROGRAM " advises indexes from the rows that PostgreSQL's "
											  "scans throw away.\n\n"
											  "Usage:\n  " PROGRAM " COMMAND [OPTION...]\n\n"
											  "Commands:\n");
	for (size_t i = 0; i < lengthof(pages); i++)
		if (command == NULL)
		{
			appendStringInfo(&text, "  %-11s%s\n", pages[i].command, pages[i].summary);
			appendStringInfo(&examples, "%.*s\n", (int) strcspn(pages[i].examples, "\n"),
							 pages[i].examples);
		}
		else if (strcmp(command, pages[i].command) == 0)
		{
			appendStringInfo(&text, "%s\n\nUsage:\n  " PROGRAM " %s [OPTION...] %s\n",
							 pages[i].summary, command, pages[i].arguments);
			if (pages[i].options != NULL)
				appendStringInfo(
					&text, "\nOptions:\n%s",
					replaced(pages[i].options, MIGRATION_FORMATS, migration_format_names()));
			appendStringInfoString(&examples, pages[i].examples);
		}
	appendStringInfo(&text, "%s\nExamples:\n%s", common_help, examples.data);
	print_result(text.data);
}
