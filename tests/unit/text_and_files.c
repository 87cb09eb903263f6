// Outside text is made safe and read tolerantly; replacing a file loses nothing.
#include "analyzer/util/memory.h"
#include "analyzer/util/text.h"
#include "gmon/files.h"

#include <fcntl.h>
#include <glob.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <cmocka.h>

#define BAD "\xef\xbf\xbd"

static int enter_folder(void **state)
{
    char *folder = *state = xstrdup("/tmp/hprof-test-XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

// Fails if a test has left a temporary file, whose name starts with a dot.
static int leave_folder(void **state)
{
    AUTO_FREE char *folder = *state;
    glob_t files = {0};
    glob("*", 0, NULL, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
    return chdir("/") || rmdir(folder);
}

static void put_file(const char *path, const char *bytes, size_t size)
{
    struct error err;
    assert_true(file_replace(path, bytes, size, &err));
}

static void assert_lines(const char *path, const char *joined)
{
    struct text_file file;
    struct error err;
    assert_true(text_file_read(path, &file, &err));
    AUTO_FREE char *all = xstrdup("");
    for (size_t i = 0; i < file.count; i++)
        all = reconcat(all, all, file.lines[i], "|", NULL);
    assert_string_equal(all, joined);
    text_file_free(&file);
}

static void only_printable_utf8_is_left(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"größe 数 🙂", "größe 数 🙂"},
        {"a\tb\r\n", "a b  "},
        {"\033[2J\a\177", BAD "[2J" BAD BAD},
        {"\xc2\x9b \xe2\x80\xae \xe2\x81\xa6", BAD " " BAD " " BAD}, // CSI, and marks that reorder.
        {"gr\xf6\xdf", "gr" BAD BAD},                                // Latin-1.
        {"\xc0\xaf", BAD BAD},                                       // Too long.
        {"\xed\xa0\x80", BAD BAD BAD},                               // A surrogate.
        {"\xf4\x90\x80\x80", BAD BAD BAD BAD},                       // Past U+10FFFF.
        {"\xe6\x95", BAD BAD},                                       // Cut short.
        {"é\xff", "é" BAD},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        AUTO_FREE char *cleaned = text_clean(cases[i][0]);
        assert_string_equal(cleaned, cases[i][1]);
    }
    AUTO_FREE char *lines = text_clean_lines("a\tb\n\033");
    assert_string_equal(lines, "a\tb\n" BAD);
}

static void shell_words_are_quoted_where_needed(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/a/b-1.c", "/a/b-1.c"}, {"", "''"}, {"a $b", "'a $b'"}, {"it's", "'it'\\''s'"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        AUTO_FREE char *word = text_shell_word(cases[i][0]);
        assert_string_equal(word, cases[i][1]);
    }
}

static void every_way_of_saving_text_reads_alike(void **state)
{
    (void)state;
    static const char *const forms[] = {"a b\n\nc\n", "a b\r\n\r\nc\r\n", "a b\n\nc",
                                        "a b\r\rc\r", "a b\r\r\nc",       "\357\273\277a b\r\n\nc\r"};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        put_file("text", forms[i], strlen(forms[i]));
        assert_lines("text", "a b||c|");
    }
    put_file("text", "a\0b\n", 4);
    assert_lines("text", "a b|");
    put_file("text", "", 0);
    assert_lines("text", "");
}

static void reading_stops_at_the_limit(void **state)
{
    (void)state;
    struct file_bytes bytes;
    struct error err;
    AUTO_CLOSE int endless = open("/dev/zero", O_RDONLY), fd = open("large", O_RDWR | O_CREAT, 0600);
    assert_false(file_read_all(endless, 1, &bytes, &err));
    assert_string_equal(err.text, "larger than the limit of 1 MiB");
    assert_int_equal(ftruncate(fd, (1 << 20) + 1), 0);
    assert_false(file_read_all(fd, 1, &bytes, &err));
    assert_int_equal(ftruncate(fd, 1 << 20), 0);
    assert_true(file_read_all(fd, 1, &bytes, &err));
    assert_int_equal(bytes.size, 1 << 20);
    free(bytes.data);
}

static void a_program_is_never_replaced(void **state)
{
    (void)state;
    struct error err;
    put_file("prog", "\177ELF", 4);
    assert_int_equal(symlink("prog", "link"), 0);
    assert_false(file_replace("prog", "gmon", 4, &err));
    assert_false(file_replace("link", "gmon", 4, &err));
    assert_lines("prog", "\177ELF|");
}

static void a_failed_write_leaves_the_older_file(void **state)
{
    (void)state;
    put_file("gmon.out", "old", 3);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, usual.rlim_max});
    struct error err;
    bool replaced = file_replace("gmon.out", "newer", 5, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(replaced);
    assert_string_equal(err.text, "gmon.out: cannot write: File too large");
    assert_lines("gmon.out", "old|");
}

static void links_and_modes_are_kept(void **state)
{
    (void)state;
    struct stat status;
    umask(027);
    put_file("file", "old", 3);
    assert_true(stat("file", &status) == 0 && (status.st_mode & 0777) == 0640);
    assert_true(chmod("file", 0604) == 0 && symlink("file", "link") == 0);
    put_file("link", "new", 3);
    assert_lines("file", "new|");
    assert_true(stat("file", &status) == 0 && (status.st_mode & 0777) == 0604);
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_printable_utf8_is_left),
        cmocka_unit_test(shell_words_are_quoted_where_needed),
        IN_FOLDER(every_way_of_saving_text_reads_alike),
        IN_FOLDER(reading_stops_at_the_limit),
        IN_FOLDER(a_program_is_never_replaced),
        IN_FOLDER(a_failed_write_leaves_the_older_file),
        IN_FOLDER(links_and_modes_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
