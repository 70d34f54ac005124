/* Numbers as people read them.  The client links this too, so that it words them alike. */
#ifndef IDXADVISE_BASE_FIGURES_H
#define IDXADVISE_BASE_FIGURES_H

extern const char *format_count(double count);
extern const char *figure_text(double figure);
extern const char *counted(double count, const char *one, const char *many);
extern const char *as_percent(double share);

#endif
