/*
 * What every file of the client includes first: the options and the exit codes.
 *
 * Each command has a directory, and uses common/ besides.  Those that advise get their server
 * from snapshot/, which uses capture/, which uses logs/.  The client runs one command and exits,
 * so it frees only what a loop would pile up.
 */
#ifndef IDXADVISE_CLI_CLIENT_H
#define IDXADVISE_CLI_CLIENT_H

#include "postgres_fe.h"

#include "lib/stringinfo.h"

#include "base/figures.h"
#include "cli/common/words.h"

#define PROGRAM "pg_idxadvise"

#define EXIT_MISSING_INDEX 1
#define EXIT_USAGE 2
#define EXIT_TROUBLE 3

/* The command line.  A text that was not given is NULL. */
typedef struct Options
{
	int (*run)(const struct Options *); /* returns the exit code */
	const char *program;                /* argv[0] */

	const char *dbname;
	const char *host;
	const char *port;
	const char *username;
	bool ask_password;
	bool no_password;

	const char *format;
	const char *output;
	const char *max_indexes;
	const char *max_size;
	Words replicas;
	Words only; /* each item is one id, or several with commas */
	Words skip;
	const char *since;
	bool prove;
	bool proved;
	bool all;
	bool fail_on_advice;

	const char *snapshot;
	const char *before;
	Words logs;
	bool no_values;

	const char *batches;
	const char *after;
	const char *retries;
	const char *verify;
	bool include_not_ready;
	bool drop_replaced;
	bool remedies;
	bool dry_run;
	bool yes;

	const char *role;
	const char *ignore;
	Words operands; /* the command of check, or the files of import */
} Options;

#endif
