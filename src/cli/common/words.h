/* A growing list of strings. */
#ifndef IDXADVISE_CLI_COMMON_WORDS_H
#define IDXADVISE_CLI_COMMON_WORDS_H

typedef struct Words
{
	int count;
	char **items; /* ends with NULL, unless empty */
} Words;

extern void words_add(Words *words, const char *word);
extern char *words_joined(const Words *words, const char *separator);

#endif
