// completions.c: `hprof completions` writes a shell's completion script from the commands' descriptions.
#include "analyzer/cli/commands.h"
#include "analyzer/cli/gprof.h"
#include "analyzer/util/shell.h"
#include "analyzer/util/text.h"
#include "base/event.h"

static void print_names(const struct command *command, const char *separator)
{
    printf("%s%s%s", command->name, command->alias ? separator : "", command->alias ?: "");
}

// A run option that takes a name lists the names as "a, b or c".
static char *run_option_choices(const struct option_spec *spec)
{
    char *choices = NULL;
    if (strcmp(spec->name, "events") == 0 && spec->argument)
        for (size_t i = 0; i < event_table_size; i++)
            choices = reconcat(choices, choices ?: "", i ? " " : "", event_table[i].name, NULL);
    for (const struct run_option *option = run_options; option < run_options + RUN_OPTION_COUNT; option++) {
        if (option->variable != spec->variable || strcmp(spec->argument ?: "", "NAME") != 0)
            continue;
        AUTO_FREE char *words = xstrdup(option->expected);
        for (char *rest = words, *word; (word = strsep(&rest, ", "));)
            if (*word && strcmp(word, "or") != 0)
                choices = reconcat(choices, choices ?: "", choices ? " " : "", word, NULL);
    }
    return choices;
}

static void print_command(const struct command *command,
                          void (*print)(const struct command *, const option_list *))
{
    option_list specs = options_of(command);
    if (command == &report_command)
        gprof_add_options(&specs);
    ARRAY_EACH (spec, specs)
        spec->choices = spec->choices ? xstrdup(spec->choices) : run_option_choices(spec);
    print(command, &specs);
    ARRAY_EACH (spec, specs)
        free((char *)spec->choices);
    free(specs.items);
}

// With no command named, the line is the report's. It comes last, so that it can be a default case.
static void print_each_command(void (*print)(const struct command *, const option_list *))
{
    for (const struct command *const *command = commands; *command; command++)
        if (*command != &report_command)
            print_command(*command, print);
    print_command(&report_command, print);
}

static void print_case_label(const struct command *command)
{
    fputs("    ", stdout);
    if (command == &report_command)
        putchar('*');
    else
        print_names(command, "|");
    puts(")");
}

static void print_bash_value(enum value_kind kind, const char *choices)
{
    static const char *const kinds[] = {[VALUE_TEXT] = "text",
                                        [VALUE_FILE] = "file",
                                        [VALUE_FOLDER] = "directory",
                                        [VALUE_PROCESS] = "process",
                                        [VALUE_COMMAND] = "command"};
    AUTO_FREE char *words = text_shell_word(choices ?: "");
    printf("kind=%s words=%s", kinds[kind], words);
}

static void print_bash_command(const struct command *command, const option_list *specs)
{
    print_case_label(command);
    fputs("        options='", stdout);
    ARRAY_EACH (spec, *specs)
        printf(" --%s", spec->name);
    fputs("'\n        case $2 in\n", stdout);
    ARRAY_EACH (spec, *specs) {
        if (!spec->argument)
            continue;
        const char letter[] = {'|', '-', spec->letter, '\0'};
        printf("        --%s%s) ", spec->name, spec->letter ? letter : "");
        print_bash_value(spec->kind, spec->choices);
        puts(" ;;");
    }
    fputs("        *) ", stdout);
    print_bash_value(command->operands, command->choices);
    puts("; return 1 ;;\n        esac ;;");
}

static void print_bash(void)
{
    puts(
        "# _hprof_after COMMAND WORD: says what may follow WORD, and succeeds if that is an option's value.\n"
        "_hprof_after() {\n"
        "    case $1 in");
    print_each_command(print_bash_command);
    fputs("    esac\n"
          "}\n"
          "\n"
          "_hprof() {\n"
          "    local command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]} before='' options kind words i\n"
          "    [[ $word == = ]] && word=\n"
          "    for ((i = 1; i <= COMP_CWORD; i++)); do\n"
          "        [[ ${COMP_WORDS[i]} == = ]] && continue\n"
          "        if ((i < COMP_CWORD)); then\n"
          "            if ! _hprof_after \"$command\" \"$before\" &&\n"
          "                [[ $i != 1 && $kind == command && ${COMP_WORDS[i]} != -* ]]; then\n"
          "                compopt -o default 2>/dev/null # The rest belongs to the program.\n"
          "                return 0\n"
          "            fi\n"
          "            before=${COMP_WORDS[i]}\n"
          "        fi\n"
          "    done\n"
          "    ((COMP_CWORD == 1)) && command=report\n"
          "    if ! _hprof_after \"$command\" \"$before\" && [[ $word == -* ]]; then\n"
          "        kind=text words=$options\n"
          "    elif ((COMP_CWORD == 1)); then\n"
          "        words='",
          stdout);
    for (const struct command *const *command = commands; *command; command++)
        printf(" %s", (*command)->name);
    puts("'\n"
         "    fi\n"
         "    [[ $kind == command && $word == */* ]] && kind=file\n"
         "    [[ $kind == file || $kind == directory ]] && compopt -o filenames 2>/dev/null\n"
         "    mapfile -t COMPREPLY < <(\n"
         "        compgen -W \"$words\" -- \"$word\"\n"
         "        case $kind in\n"
         "        text) ;;\n"
         "        process) cd /proc && compgen -W \"$(echo [0-9]*)\" -- \"$word\" ;;\n"
         "        *) compgen -A \"$kind\" -- \"$word\" ;;\n"
         "        esac\n"
         "    )\n"
         "}\n"
         "complete -F _hprof hprof");
}

static char *zsh_action(enum value_kind kind, const char *choices)
{
    static const char *const actions[] = {[VALUE_TEXT] = " ",
                                          [VALUE_FILE] = "_files",
                                          [VALUE_FOLDER] = "_files -/",
                                          [VALUE_PROCESS] = "_pids",
                                          [VALUE_COMMAND] = "_normal"};
    return choices ? concat("(", choices, ")", NULL) : xstrdup(actions[kind]);
}

static void print_zsh_spec(char *owned)
{
    AUTO_FREE char *spec = owned;
    AUTO_FREE char *word = text_shell_word(spec);
    printf(" \\\n            %s", word);
}

static void print_zsh_command(const struct command *command, const option_list *specs)
{
    print_case_label(command);
    bool has_program = command->operands == VALUE_COMMAND;
    printf("        _arguments -s -S%s", has_program ? " -A '-*'" : "");
    ARRAY_EACH (spec, *specs) {
        AUTO_FREE char *help = shell_backslashed(spec->help, "[]\\");
        AUTO_FREE char *label = shell_backslashed(spec->argument ?: "", ":");
        AUTO_FREE char *action = zsh_action(spec->kind, spec->choices);
        AUTO_FREE char *value = concat(spec->argument ? ":" : NULL, label, ":", action, NULL);
        print_zsh_spec(xasprintf("*--%s%s[%s]%s", spec->name, spec->argument ? "=" : "", help, value));
        if (spec->letter)
            print_zsh_spec(xasprintf("*-%c%s[%s]%s", spec->letter, spec->argument ? "+" : "", help, value));
    }
    AUTO_FREE char *action = zsh_action(command->operands, command->choices);
    print_zsh_spec(concat(has_program ? "*::" : "*:", "argument:", action, NULL));
    puts(" ;;");
}

static void print_zsh(void)
{
    fputs("#compdef hprof\n"
          "_hprof() {\n"
          "    local command=report\n"
          "    local -a choices=(\n",
          stdout);
    for (const struct command *const *command = commands; *command; command++) {
        AUTO_FREE char *entry = concat((*command)->name, ":", (*command)->summary, NULL);
        AUTO_FREE char *word = text_shell_word(entry);
        printf("        %s\n", word);
    }
    puts("    )\n"
         "    if ((CURRENT == 2)); then\n"
         "        [[ $PREFIX == -* ]] || _describe command choices\n"
         "    elif [[ $words[2] != -* ]]; then\n"
         "        command=$words[2]\n"
         "        shift words\n"
         "        ((CURRENT--))\n"
         "    fi\n"
         "    case $command in");
    print_each_command(print_zsh_command);
    puts("    esac\n"
         "}\n"
         "if [[ $funcstack[1] == _hprof ]]; then _hprof \"$@\"; else compdef _hprof hprof; fi");
}

static void print_fish_value(enum value_kind kind, const char *choices)
{
    static const char *const actions[] = {[VALUE_TEXT] = "-f",
                                          [VALUE_FILE] = "-F",
                                          [VALUE_FOLDER] = "-f -a '(__fish_complete_directories)'",
                                          [VALUE_PROCESS] = "-f -a '(__fish_complete_pids)'",
                                          [VALUE_COMMAND] = "-F -a '(__fish_complete_command)'"};
    AUTO_FREE char *words = choices ? shell_escaped(choices) : NULL;
    printf(" %s%s%s\n", actions[kind], words ? " -a " : "", words ?: "");
}

static void print_fish_condition(const struct command *command)
{
    fputs(command == &report_command ? "complete -c hprof -n 'not __hprof_is"
                                     : "complete -c hprof -n '__hprof_is",
          stdout);
    for (const struct command *const *other = commands; *other; other++)
        if (command == &report_command ? *other != command : *other == command) {
            putchar(' ');
            print_names(*other, " ");
        }
    putchar('\'');
}

static void print_fish_command(const struct command *command, const option_list *specs)
{
    AUTO_FREE char *summary = shell_escaped(command->summary);
    printf("complete -c hprof -n 'test (count (commandline -opc)) = 1' -a %s -d %s\n", command->name,
           summary);
    ARRAY_EACH (spec, *specs) {
        AUTO_FREE char *help = shell_escaped(spec->help);
        const char letter[] = {' ', '-', 's', ' ', spec->letter, '\0'};
        print_fish_condition(command);
        printf("%s -l %s -d %s%s", spec->letter ? letter : "", spec->name, help,
               spec->argument ? " -r" : "\n");
        if (spec->argument)
            print_fish_value(spec->kind, spec->choices);
    }
    print_fish_condition(command);
    print_fish_value(command->operands, command->choices);
}

static void print_fish(void)
{
    puts("function __hprof_is\n"
         "    set -l words (commandline -opc)\n"
         "    contains -- \"$words[2]\" $argv\n"
         "end");
    print_each_command(print_fish_command);
}

static bool completions(const struct arguments *arguments, struct error *err)
{
    const char *shell = arguments->operand_count == 1 ? arguments->operands[0] : "";
    if (strcmp(shell, "bash") == 0)
        print_bash();
    else if (strcmp(shell, "zsh") == 0)
        print_zsh();
    else if (strcmp(shell, "fish") == 0)
        print_fish();
    else
        return error_usage(err, "completions needs one of bash, zsh and fish, as in: hprof completions bash");
    return true;
}

const struct command completions_command = {
    .name = "completions",
    .usage = "bash|zsh|fish",
    .summary = "print a script that makes a shell complete hprof's options",
    .example = "eval \"$(hprof completions bash)\"\n"
               "hprof completions fish | source",
    .choices = "bash zsh fish",
    .run = completions,
};
