/*
 * Memory and containers for the code that includes no server header: base,
 * sqltext, evidence and search.  The unit tests link that code without a server.
 *
 * It never frees.  In the server host_alloc is palloc, and the caller resets the
 * memory context; the unit tests have an allocator of their own.
 *
 * It states invariants with assert(), which the Makefile turns off unless the
 * server was built with assertions.
 */
#ifndef IDXADVISE_BASE_BASE_H
#define IDXADVISE_BASE_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Provided by the host: zeroed memory, never NULL.  It may cancel the caller. */
extern void *host_alloc(size_t size);

#define NEW_ARRAY(type, count) ((type *) host_alloc(sizeof(type) * (size_t) (count)))

/* Return from a comparison function at the first field that differs. */
#define ORDER_BY(difference)                                                                       \
	do                                                                                             \
	{                                                                                              \
		int difference_ = (difference);                                                            \
		if (difference_ != 0)                                                                      \
			return difference_;                                                                    \
	} while (0)
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/*
 * Appends to an array, and yields the new item.  No capacity is stored, so the array
 * must have been grown by this macro alone, starting from NULL.
 */
#define APPEND(items, count)                                                                       \
	(*((items) = array_grow((items), (count), sizeof(*(items))), &(items)[(count)++]))

/* A small set of strings, in the order of their adding.  It does not copy them. */
typedef struct Strings
{
	int count;
	const char **items;
} Strings;

extern void *array_grow(void *items, int count, size_t item_size);
extern int text_compare(const char *a, const char *b);
extern bool strings_have(const Strings *strings, const char *text);
extern void strings_add(Strings *strings, const char *text);
extern bool strings_within(const Strings *part, const Strings *whole);
extern int strings_compare(const Strings *a, const Strings *b);
extern void strings_sort(Strings *strings);
extern double clamp(double value, double low, double high);

#endif
