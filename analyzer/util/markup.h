// markup.h: outside text in XML, SVG and HTML.
#pragma once
#include <stdio.h>

// Writes any bytes so that they are text in an element or in a quoted attribute; not in <script> or <style>.
// Tabs and newlines stay. Whatever text_clean_lines or XML forbids becomes U+FFFD.
void markup_put(FILE *out, const char *text);
