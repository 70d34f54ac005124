/* The migrations that a project has, and the files to add to them. */
#ifndef IDXADVISE_CLI_MIGRATION_HISTORY_H
#define IDXADVISE_CLI_MIGRATION_HISTORY_H

#include <time.h>

/* A project's migrations so far, and the files to add to them. */
typedef struct History
{
	const char *directory; /* NULL if the files are only printed */
	const char *last;      /* the migration that the next one follows, or NULL */
	const char *app;       /* the tool's name for the directory, or NULL */
	int64 number;          /* of the last one, where the tool numbers them */
	int width; /* its digits, if the project counts its migrations; 0 if it goes by the time */
	const char *stem;  /* what precedes the number in a version that has several parts */
	const char *needs; /* Python that finds the next one's dependencies in other apps, or NULL */
	time_t now;
	Words names;
	Words texts;
} History;

extern Words history_files(const History *history, const char *ending);
extern Words history_latest(History *history, const char *ending);
extern void history_add_file(History *history, const char *name, const char *text);

/* For the tools that order migrations by a number in the name. */
extern void refuse_after(const char *after);
extern void history_follow(History *history, const char *digits);
extern void read_timestamped_history(History *history, const char *after);
extern void read_numbered_history(History *history, const char *after);
extern char *next_version(History *history);

#endif
