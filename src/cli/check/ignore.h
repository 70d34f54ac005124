/* The file of findings that a project has accepted. */
#ifndef IDXADVISE_CLI_CHECK_IGNORE_H
#define IDXADVISE_CLI_CHECK_IGNORE_H

typedef struct Accepted
{
	const char *table;
	const char *columns; /* NULL for any */
	const char *line;
	int number;
	bool matched;
	struct Accepted *next;
} Accepted;

extern Accepted *ignore_read(const char *path);
extern bool ignore_accepts(Accepted *list, const char *finding);

#endif
