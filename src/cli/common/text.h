/* Users' names and text, made to stay text wherever they go.  All text is UTF-8. */
#ifndef IDXADVISE_CLI_COMMON_TEXT_H
#define IDXADVISE_CLI_COMMON_TEXT_H

extern char *visible(const char *text);
extern char *visible_lines(const char *text);
extern char *indented(const char *text, const char *margin);
extern char *as_html(const char *text);
extern char *as_markdown(const char *text);
extern char *as_markdown_code(const char *text);
extern char *as_markdown_block(const char *sql);
extern char *as_ruby_string(const char *text);
extern char *as_python_string(const char *text);
extern char *as_shell_word(const char *text);
extern char *json_without_controls(const char *json);
extern char *replaced(const char *text, const char *from, const char *to);
extern char *backslashed(const char *text, const char *specials);

#endif
