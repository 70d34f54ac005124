/* Migrations, and the tools whose files they become. */
#ifndef IDXADVISE_CLI_MIGRATION_H
#define IDXADVISE_CLI_MIGRATION_H

#include <time.h>

#include "cli/rollout.h"

/* One batch of the rollouts. */
typedef struct Migration
{
	Words notes; /* a line each, with no control character */
	Words up;    /* a statement each, without a semicolon */
	Words down;
} Migration;

/* A project's migrations so far, and the files to add to them. */
typedef struct History
{
	const char *folder; /* NULL if the files are only printed */
	const char *last;   /* the migration that the next one follows, or NULL */
	const char *app;    /* Django's label for the directory, or NULL */
	int64 number;       /* of the last one, where the tool numbers them */
	const char *needs;  /* Python that finds the next one's dependencies in other apps, or NULL */
	time_t now;
	Words names;
	Words texts;
} History;

typedef struct Tool
{
	const char *comment; /* what starts one */
	void (*read_history)(History *history, const char *after);
	void (*add)(History *history, const Migration *migration);

	/* For a tool whose history is not all in the directory; otherwise NULL. */
	void (*read_database)(History *history, Server *server, const Rollout *rollouts, int count);
} Tool;

extern void add_rollout(Server *server, const Rollout *rollout, Migration *migrations);
extern const Tool *tool_for(Format format);

extern void read_timestamped_history(History *history, const char *after);
extern void read_django_history(History *history, const char *after);
extern void read_alembic_history(History *history, const char *after);

#endif
