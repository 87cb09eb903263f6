// shell.h: quoting for languages that text_shell_word does not serve. The caller frees the results.
#pragma once

// Puts a backslash before each of the `special` characters.
char *shell_backslashed(const char *text, const char *special);
// One word for csh, fish or Tcl. The text must be one line, and not empty.
char *shell_escaped(const char *text);
