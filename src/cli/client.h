/*
 * What every file of the client shares: the options, the commands and the exit codes.
 *
 * The client runs one command and exits, so it frees only what a loop would pile up.
 */
#ifndef IDXADVISE_CLI_CLIENT_H
#define IDXADVISE_CLI_CLIENT_H

#include "postgres_fe.h"

#include "lib/stringinfo.h"

#define PROGRAM "pg_idxadvise"

#define EXIT_MISSING_INDEX 1
#define EXIT_USAGE 2
#define EXIT_TROUBLE 3

typedef struct Words
{
	int count;
	char **items; /* ends with NULL, unless empty */
} Words;

/* Those of report, and then those of migration. */
typedef enum Format
{
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_MARKDOWN,
	FORMAT_HTML,
	FORMAT_SQL,
	FORMAT_RAILS,
	FORMAT_DJANGO,
	FORMAT_ALEMBIC
} Format;

/* A text that was not given is NULL. */
typedef struct Options
{
	int (*run)(const struct Options *);

	const char *dbname;
	const char *host;
	const char *port;
	const char *username;
	bool ask_password;
	bool no_password;

	const char *format_name;
	Format format;
	const char *output;
	const char *max_indexes;
	const char *max_size;
	Words replicas;
	bool prove;

	const char *batches;
	const char *after;
	const char *retries;
	bool include_not_ready;
	bool drop_replaced;
	bool dry_run;
	bool yes;

	const char *role;
	const char *ignore;
	Words operands; /* the command of check, or the files of import */
} Options;

extern Options options_parse(int argc, char **argv);
extern void words_add(Words *words, const char *word);
extern void help_print(const char *command);

/* Each returns the exit code. */
extern int report_run(const Options *options);
extern int migration_run(const Options *options);
extern int apply_run(const Options *options);
extern int check_run(const Options *options);
extern int export_run(const Options *options);
extern int import_run(const Options *options);

#endif
