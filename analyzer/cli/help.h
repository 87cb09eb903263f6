// help.h: --help, from the commands' own descriptions.
#pragma once
#include "analyzer/cli/options.h"

void help_print_overview(void);
void help_print_command(const struct command *command);
