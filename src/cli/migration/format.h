/*
 * What a format of migrations must provide, and what it can use.
 *
 * A format is one file that defines a MigrationFormat, and one line in formatlist.h.  Its
 * files must run their statements outside a transaction, as a concurrent build requires.
 */
#ifndef IDXADVISE_CLI_MIGRATION_FORMAT_H
#define IDXADVISE_CLI_MIGRATION_FORMAT_H

#include "cli/migration/batches.h"
#include "cli/migration/history.h"
#include "cli/migration/index_form.h"

#define TITLE "Adds the indexes that " PROGRAM " advised."
#define STEM "add_advised_indexes"

typedef struct MigrationFormat
{
	const char *name;    /* for --format */
	const char *suffix;  /* of its files */
	const char *comment; /* what starts a comment in them, such as "--" */

	/* The tool sends a file as one query, in which several statements would be a transaction. */
	bool one_statement;

	/* Finds what the new migration follows.  "after" is the value of --after, or NULL. */
	void (*read_history)(History *history, const char *after);

	/* Adds the files of one migration with history_add_file(). */
	void (*add)(History *history, const Migration *migration);

	/* For a tool whose history is not all in the directory; otherwise NULL. */
	void (*read_database)(History *history, Server *server, const PlannedIndex *rollouts,
						  int count);

	/*
	 * For a tool that would drop an index which its models lack; otherwise NULL.  Returns the line
	 * that declares it, or NULL if the tool does not see such an index.
	 */
	char *(*model_line)(const IndexForm *index);
} MigrationFormat;

#define MIGRATION_FORMAT(format) extern const MigrationFormat format;
#include "cli/migration/formatlist.h"
#undef MIGRATION_FORMAT

typedef char *(*Quote)(const char *text);

extern char *as_is(const char *text);
extern char *each_line(const Words *items, const char *before, Quote quote, const char *after);
extern char *heading(const Migration *migration, const char *comment);
extern char *listed(const Words *items, Quote quote);
extern char *optional(const char *label, const char *value, Quote quote);
extern void add_script_pair(History *history, const Migration *migration, const char *marker);

#endif
