/* Numbers as people read them. */
#include "base/figures.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/base.h"

/* For any double without its fraction, with a sign. */
#define MAX_DIGITS (DBL_MAX_10_EXP + 3)

/* For two digits with an exponent, or for a percentage. */
#define SHORT_BYTES 16

/* Rounded, as in 592,596.  Adding zero turns -0 into 0. */
const char *
format_count(double count)
{
	char digits[MAX_DIGITS];
	int length = snprintf(digits, sizeof(digits), "%.0f", rint(count) + 0.0);
	char *text = host_alloc(2 * (size_t) length);

	for (int i = 0, end = 0; i < length; i++)
	{
		if (i > 0 && digits[i - 1] != '-' && (length - i) % 3 == 0)
			text[end++] = ',';
		text[end++] = digits[i];
	}
	return text;
}

/* Two digits for a small figure, and all for a large one. */
const char *
figure_text(double figure)
{
	if (fabs(figure) >= 10)
		return format_count(figure);

	char *text = host_alloc(SHORT_BYTES);

	snprintf(text, SHORT_BYTES, "%.2g", figure);
	return text;
}

const char *
counted(double count, const char *one, const char *many)
{
	const char *number = format_count(count);
	const char *noun = rint(count) == 1 ? one : many;
	size_t size = strlen(number) + strlen(noun) + sizeof(" ");
	char *text = host_alloc(size);

	snprintf(text, size, "%s %s", number, noun);
	return text;
}

/* Only all is 100%, and only nothing is 0%. */
const char *
as_percent(double share)
{
	if (share > 0 && share < 0.01)
		return "<1%";

	char *text = host_alloc(SHORT_BYTES);

	snprintf(text, SHORT_BYTES, "%.0f%%", share < 1 ? fmin(100 * share, 99) : 100 * share);
	return text;
}
