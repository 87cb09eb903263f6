// libunwind takes one step over made-up values. Each register is a tag, far from any other, and each read
// near a tag gives a new one. What comes out is a tag plus an offset, which spells a recipe.
#include "runtime/unwind/learn.h"
#include "base/sys.h"
#include "runtime/unwind/library.h"

#include <string.h>
#include <sys/resource.h>

enum { TAG_SHIFT = 36, TAG_LIMIT = CPU_REGISTERS + 64 };
#define FIRST_TAG UINT64_C(0x5a00000000000000)

struct lesson {
    const struct place *place;
    uintptr_t address;
    const Elf64_Phdr *segment; // The last one read.
    bool covered;              // By an unwind table.
    int tag_count;
    struct {
        int from;
        int32_t offset;
    } reads[TAG_LIMIT];
};

static struct unwind_library libunwind;
static struct unwind_index executable_index;
static unw_addr_space_t space;

static unw_word_t tag_value(int tag)
{
    return FIRST_TAG + ((unw_word_t)tag << TAG_SHIFT);
}

static bool split(const struct lesson *lesson, unw_word_t value, int *tag, int32_t *offset)
{
    unw_word_t nearest = (value - FIRST_TAG + (UINT64_C(1) << (TAG_SHIFT - 1))) >> TAG_SHIFT;
    if (nearest >= (unw_word_t)lesson->tag_count)
        return false;
    *tag = (int)nearest;
    *offset = (int32_t)(value - tag_value(*tag));
    return tag_value(*tag) + (unw_word_t)*offset == value;
}

static struct recipe spell(const struct lesson *lesson, unw_word_t value)
{
    enum { MOST_LOADS = 2 };
    int32_t backwards[MOST_LOADS + 1];
    int tag, loads = 0;
    if (!split(lesson, value, &tag, &backwards[0]))
        return (struct recipe){.base = -1};
    for (; tag >= CPU_REGISTERS; tag = lesson->reads[tag].from) {
        if (loads == MOST_LOADS)
            return (struct recipe){.base = -1};
        backwards[++loads] = lesson->reads[tag].offset;
    }
    struct recipe recipe = {.base = (int16_t)tag, .loads = (uint16_t)loads};
    for (int i = 0; i <= loads; i++)
        recipe.offsets[i] = backwards[loads - i];
    return recipe;
}

static int read_register(unw_addr_space_t unused, unw_regnum_t number, unw_word_t *value, int write,
                         void *argument)
{
    (void)unused;
    const struct lesson *lesson = argument;
    if (write || number < 0 || number >= CPU_REGISTERS)
        return -UNW_EBADREG;
    *value = number == CPU_PC ? lesson->address : tag_value(number);
    return 0;
}

// libunwind asks for a word for each byte of the tables, nearly always in the segment of the one before.
static bool is_in_module(struct lesson *lesson, uintptr_t address)
{
    const struct elf_image *image = &lesson->place->image;
    if (!lesson->segment || address - image->bias - lesson->segment->p_vaddr >= lesson->segment->p_memsz)
        lesson->segment = elf_image_segment(image, address);
    return lesson->segment;
}

static int read_memory(unw_addr_space_t unused, unw_word_t address, unw_word_t *value, int write,
                       void *argument)
{
    (void)unused;
    struct lesson *lesson = argument;
    int tag;
    int32_t offset;
    if (write)
        return -UNW_EINVAL;
    if (split(lesson, address, &tag, &offset)) {
        if (lesson->tag_count == TAG_LIMIT)
            return -UNW_EINVAL;
        lesson->reads[lesson->tag_count].from = tag;
        lesson->reads[lesson->tag_count].offset = offset;
        *value = tag_value(lesson->tag_count++);
        return 0;
    }
    // A word may straddle a segment's end; only an aligned one is sure to stay within its page.
    bool in_module = is_in_module(lesson, address) &&
                     (address % sizeof *value == 0 || is_in_module(lesson, address + sizeof *value - 1));
    if (!in_module && address - executable_index.pairs >= executable_index.count * sizeof *value)
        return -UNW_EINVAL;
    memcpy(value, (const void *)address, sizeof *value);
    return 0;
}

static bool find_index(const struct place *place, struct unwind_index *index)
{
    // Version 1, with the encodings that every linker uses.
    static const uint8_t usual[4] = {1, 0x1b, 0x03, 0x3b};
    const Elf64_Phdr *header = elf_image_header(&place->image, PT_GNU_EH_FRAME);
    if (!header) {
        *index = executable_index;
        return place->module == MODULE_EXECUTABLE && index->count;
    }
    const uint32_t *words = (const uint32_t *)(place->image.bias + header->p_vaddr);
    if (header->p_memsz < 3 * sizeof *words || memcmp(words, usual, sizeof usual) != 0)
        return false;
    *index = (struct unwind_index){(uintptr_t)words, (uintptr_t)(words + 3), words[2]};
    return index->count;
}

uintptr_t learn_function_start(const struct place *place, uintptr_t address)
{
    struct unwind_index index;
    uintptr_t found = 0;
    for (size_t low = 0, high = find_index(place, &index) ? index.count : 0; low < high;) {
        size_t middle = (low + high) / 2;
        uintptr_t start = index.base + (uintptr_t)((const int32_t *)index.pairs)[2 * middle];
        if (start <= address) {
            found = start;
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static int find_description(unw_addr_space_t unused, unw_word_t address, unw_proc_info_t *info,
                            int need_unwind_info, void *argument)
{
    (void)unused;
    struct lesson *lesson = argument;
    int give_up = CPU_LINK < 0 ? -UNW_EINVAL : -UNW_ESTOPUNWIND; // On other errors libunwind guesses.
    struct unwind_index index;
    if (!place_holds(lesson->place, address) || !find_index(lesson->place, &index))
        return give_up;
    unw_dyn_info_t table = {
        .start_ip = lesson->place->start,
        .end_ip = lesson->place->start + lesson->place->size,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = index.base, .table_data = index.pairs, .table_len = index.count},
    };
    if (libunwind.search_table(space, address, &table, info, need_unwind_info, argument) < 0)
        return give_up;
    lesson->covered = true;
    return 0;
}

static void release_description(unw_addr_space_t unused, unw_proc_info_t *info, void *argument)
{
    (void)unused;
    (void)info;
    (void)argument;
}

static int find_generated_code(unw_addr_space_t unused, unw_word_t *list, void *argument)
{
    (void)unused;
    (void)list;
    (void)argument;
    return -UNW_ENOINFO;
}

static bool create_space(void)
{
    unw_accessors_t accessors = {.find_proc_info = find_description,
                                 .put_unwind_info = release_description,
                                 .get_dyn_info_list_addr = find_generated_code,
                                 .access_mem = read_memory,
                                 .access_reg = read_register};
    space = space ? space : libunwind.create_addr_space(&accessors, 0);
    return space && libunwind.set_caching_policy(space, UNW_CACHE_NONE) == 0;
}

bool learn_start(void)
{
    if (!unwind_library_load(&libunwind, &executable_index))
        return false;
    // libunwind starts by opening a pipe that we never need, unless it cannot.
    struct rlimit files = {0, 0};
    bool limited = SYS(prlimit64, 0, RLIMIT_NOFILE, 0, &files) == 0 &&
                   SYS(prlimit64, 0, RLIMIT_NOFILE, (&(struct rlimit){0, files.rlim_max}), 0) == 0;
    bool created = create_space();
    if (limited)
        SYS(prlimit64, 0, RLIMIT_NOFILE, &files, 0);
    return created;
}

void learn_use_index(const struct unwind_index *index)
{
    executable_index = *index;
}

void learn_rule(const struct place *place, uintptr_t address, struct rule *rule)
{
    struct lesson lesson = {.place = place, .address = address, .tag_count = CPU_REGISTERS};
    unw_cursor_t cursor;
    int stepped = libunwind.init_remote(&cursor, space, &lesson) == 0 ? libunwind.step(&cursor) : -1;
    if (!lesson.covered || stepped <= 0) {
        rule->kind = !lesson.covered ? RULE_MISSING : stepped < 0 ? RULE_UNREADABLE : RULE_OUTERMOST;
        return;
    }
    for (int i = 0; i < RECIPE_COUNT; i++) {
        int number = i == RECIPE_PC ? UNW_REG_IP : i == RECIPE_SP ? UNW_REG_SP : recipe_registers[i];
        unw_word_t value = 0;
        libunwind.get_reg(&cursor, number, &value);
        rule->recipes[i] = spell(&lesson, value);
    }
    bool usable = rule->recipes[RECIPE_PC].base >= 0 && rule->recipes[RECIPE_SP].base >= 0;
    rule->kind = usable ? RULE_RECIPES : RULE_UNREADABLE;
}
