/* Hosts the code that needs no server, and runs its tests.  CK_RUN_CASE=NAME runs one group. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/scratch.h"
#include "unit.h"

/* Only for a test that hangs: a busy machine must not fail one. */
#define TIMEOUT_SECONDS 300

/* Each test runs in a process of its own, whose end frees everything. */
size_t bytes_allocated = 0;

void *
host_alloc(size_t size)
{
	void *memory = calloc(1, size > 0 ? size : 1);

	bytes_allocated += size;
	if (memory == NULL)
		abort();
	return memory;
}

Scratch
scratch_begin(void)
{
	return (Scratch){0};
}

void
scratch_leave(Scratch scratch)
{
}

void
scratch_end(Scratch scratch)
{
}

const char *
format(const char *pattern, ...)
{
	va_list arguments;

	va_start(arguments, pattern);

	size_t size = (size_t) vsnprintf(NULL, 0, pattern, arguments) + 1;
	char *text = host_alloc(size);

	va_end(arguments);
	va_start(arguments, pattern);
	vsnprintf(text, size, pattern, arguments);
	va_end(arguments);
	return text;
}

/* Knuth's 64-bit congruential generator, so that a seed means the same with any C library. */
int
random_below(uint64_t *seed, int limit)
{
	*seed = *seed * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
	return (int) ((*seed >> 33) % (uint64_t) limit);
}

int
main(void)
{
	static const struct
	{
		const char *name;
		void (*add)(TCase *tests);
	} groups[] = {
#define TEST_FILE(name) {#name, add_##name##_tests},
		TEST_FILES
#undef TEST_FILE
	};
	Suite *suite = suite_create("model");

	for (int i = 0; i < LENGTH(groups); i++)
	{
		TCase *tests = tcase_create(groups[i].name);

		tcase_set_timeout(tests, TIMEOUT_SECONDS);
		groups[i].add(tests);
		suite_add_tcase(suite, tests);
	}

	SRunner *runner = srunner_create(suite);

	srunner_run_all(runner, CK_ENV);

	int failed = srunner_ntests_failed(runner);

	srunner_free(runner);
	return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
