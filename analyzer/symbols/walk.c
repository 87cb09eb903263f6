#include "analyzer/symbols/walk.h"

#include "analyzer/symbols/internal.h"

static uint64_t got_base(const struct module *module)
{
    const asection *got = bfd_get_section_by_name(module->file, ".got.plt");
    got = got ? got : bfd_get_section_by_name(module->file, ".got");
    return got ? bfd_section_vma(got) : 0;
}

struct walk walk_start(struct module *module, uint64_t start, uint64_t size, bool thumb)
{
    struct walk walk = {.next = start};
    switch (module->info.cpu) {
    case MODULE_CPU_X86_64:
        walk.decoder.decode = decode_x86_64;
        break;
    case MODULE_CPU_I386:
        walk.decoder.decode = decode_i386;
        walk.decoder.got = got_base(module);
        break;
    case MODULE_CPU_AARCH64:
        walk.decoder.decode = decode_aarch64;
        break;
    case MODULE_CPU_ARM:
        walk.decoder.decode = thumb ? decode_thumb : decode_arm;
        break;
    case MODULE_CPU_OTHER:
        return walk;
    }
    walk.bytes = module_code_at(module, start, &walk.left);
    walk.left = MIN(walk.left, size);
    return walk;
}

bool walk_step(struct walk *walk)
{
    if (walk->left == 0)
        return false;
    walk->address = walk->next;
    walk->instruction = walk->decoder.decode(&walk->decoder, walk->bytes, walk->left, walk->address);
    size_t size = MIN(walk->instruction.size, walk->left);
    walk->bytes += size;
    walk->left -= size;
    walk->next += size;
    return true;
}
