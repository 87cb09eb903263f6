#include "analyzer/util/text.h"
#include "analyzer/util/memory.h"
#include "gmon/files.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdarg.h>

static const char replacement[] = "\xef\xbf\xbd";
static const char byte_order_mark[] = "\xef\xbb\xbf";

// The size of the printable character beyond ASCII at `text`, negated if it must not be printed.
static int measure_character(const char *text)
{
    wchar_t code = 0;
    char *in = (char *)text, *out = (char *)&code;
    size_t in_left = strnlen(text, 4), out_left = sizeof code;
    iconv_t decoder = iconv_open("WCHAR_T", "UTF-8");
    iconv(decoder, &in, &in_left, &out, &out_left);
    iconv_close(decoder);
    if (out_left || code > 0x10ffff)
        return -1;
    bool reorders = (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
    bool is_outside_xml = code == 0xfffe || code == 0xffff;
    return code < 0xa0 || reorders || is_outside_xml ? (int)(text - in) : (int)(in - text);
}

static char *clean(const char *text, bool keep_lines)
{
    char *cleaned = xmalloc(strlen(text) * strlen(replacement) + 1), *end = cleaned;
    while (*text) {
        unsigned char byte = (unsigned char)*text;
        int size = byte >= 0x80 ? measure_character(text) : byte < ' ' || byte == 0x7f ? -1 : 1;
        if (size > 0)
            end = mempcpy(end, text, (size_t)size);
        else if (keep_lines && (byte == '\t' || byte == '\n'))
            *end++ = *text;
        else if (strchr("\t\n\v\f\r", byte))
            *end++ = ' ';
        else
            end = stpcpy(end, replacement);
        text += abs(size);
    }
    *end++ = 0;
    return xrealloc(cleaned, (size_t)(end - cleaned));
}

char *text_clean(const char *text)
{
    return clean(text, false);
}

char *text_clean_lines(const char *text)
{
    return clean(text, true);
}

char *text_one_line(const char *message)
{
    AUTO_FREE char *lines = xstrdup(message);
    char *rest = lines;
    const char *cause = strsep(&rest, "\n");
    AUTO_FREE char *line = concat(cause, rest ? ". " : NULL, rest, NULL);
    return text_clean(line);
}

char *text_shell_word(const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@";
    if (*text && !text[strspn(text, plain)])
        return xstrdup(text);
    char *word = xmalloc(4 * strlen(text) + 3), *end = word;
    *end++ = '\'';
    for (; *text; text++)
        end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
    stpcpy(end, "'");
    return word;
}

void text_warn(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    AUTO_FREE char *message = xvasprintf(format, values);
    va_end(values);
    AUTO_FREE char *cleaned = text_clean_lines(message);
    fprintf(stderr, "hprof: %s\n", cleaned);
}

static struct text_file split_lines(char *bytes, size_t size)
{
    ARRAY(char *) lines = {0};
    char *end = bytes + size, *line = bytes;
    for (char *nul = bytes; (nul = memchr(nul, 0, (size_t)(end - nul)));)
        *nul = ' ';
    if (starts_with(line, byte_order_mark))
        line += strlen(byte_order_mark);
    while (line < end) {
        ARRAY_PUSH(lines, line);
        char *stop = line + strcspn(line, "\r\n");
        line = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);
        *stop = 0;
    }
    return (struct text_file){lines.items, lines.count, bytes};
}

// What PowerShell's > and Notepad's "Unicode" write.
static bool convert_utf16(struct file_bytes *bytes)
{
    size_t in_left = bytes->size, out_left = 2 * bytes->size;
    char *text = xcalloc(out_left + 1, 1), *in = (char *)bytes->data, *out = text;
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    bool ok = decoder != (iconv_t)-1 && iconv(decoder, &in, &in_left, &out, &out_left) == 0;
    if (decoder != (iconv_t)-1)
        iconv_close(decoder);
    free(bytes->data);
    *bytes = (struct file_bytes){(uint8_t *)text, (size_t)(out - text)};
    return ok;
}

static bool decode(struct file_bytes bytes, struct text_file *out, struct error *err)
{
    bool is_utf16 =
        bytes.size >= 2 && (!memcmp(bytes.data, "\xff\xfe", 2) || !memcmp(bytes.data, "\xfe\xff", 2));
    if (is_utf16 && !convert_utf16(&bytes)) {
        free(bytes.data);
        return error_set(err, "cannot be read as UTF-16; save it as UTF-8");
    }
    *out = split_lines((char *)bytes.data, bytes.size);
    return true;
}

bool text_file_read(const char *path, struct text_file *out, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_set(err, "%s: %s", path, strerror(errno));
    struct file_bytes bytes;
    return (file_read_all(fd, TEXT_FILE_LIMIT_MIB, &bytes, err) && decode(bytes, out, err)) ||
           error_prefix(err, path);
}

bool text_file_of(const void *data, size_t size, struct text_file *out, struct error *err)
{
    if (size > (size_t)TEXT_FILE_LIMIT_MIB << 20)
        return error_set(err, "is larger than %d MiB, the limit for text", TEXT_FILE_LIMIT_MIB);
    return decode((struct file_bytes){xmemdup(data, size, size + 1), size}, out, err);
}

void text_file_free(struct text_file *file)
{
    free(file->lines);
    free(file->bytes);
    *file = (struct text_file){0};
}
