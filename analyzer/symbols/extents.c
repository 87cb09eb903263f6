// extents.c: where functions begin and end according to the unwind tables, which stripping leaves in place.
#include "analyzer/symbols/internal.h"

// Knows the one encoding that linkers and compilers use on the runtime's CPUs: signed 32-bit offsets.
// The index is sorted by address.
static void read_extents(struct module *module)
{
    enum { INDEX_HEAD = 12, INDEX_ROW = 8, USUAL_ENCODINGS = 0x3b031b01, SIZE_IN_ENTRY = 12 };
    asection *index = bfd_get_section_by_name(module->file, ".eh_frame_hdr");
    asection *entries = bfd_get_section_by_name(module->file, ".eh_frame");
    AUTO_FREE uint8_t *rows = NULL, *bytes = NULL;
    if (!index || !entries || bfd_section_size(index) < INDEX_HEAD ||
        bfd_section_size(entries) < SIZE_IN_ENTRY + 4 ||
        !bfd_malloc_and_get_section(module->file, index, &rows) ||
        !bfd_malloc_and_get_section(module->file, entries, &bytes) || bfd_getl32(rows) != USUAL_ENCODINGS)
        return;
    for (size_t at = INDEX_HEAD; at + INDEX_ROW <= bfd_section_size(index); at += INDEX_ROW) {
        uint64_t start = bfd_section_vma(index) + bfd_getl_signed_32(rows + at);
        uint64_t entry =
            bfd_section_vma(index) + bfd_getl_signed_32(rows + at + 4) - bfd_section_vma(entries);
        if (entry <= bfd_section_size(entries) - SIZE_IN_ENTRY - 4)
            ARRAY_PUSH(module->extents, (struct extent){start, bfd_getl32(bytes + entry + SIZE_IN_ENTRY)});
    }
}

const struct extent *extent_at(struct module *module, uint64_t address)
{
    if (!module->has_extents && module->file)
        read_extents(module);
    module->has_extents = true;
    size_t count = COUNT_UP_TO(module->extents, address);
    const struct extent *extent = count ? &module->extents.items[count - 1] : NULL;
    return extent && address - extent->start < extent->size ? extent : NULL;
}

// The rule for the canonical frame address, as a register and an offset; zeroed if there is none.
static Dwarf_Op frame_address_rule(Dwarf_CFI *tables, uint64_t address)
{
    AUTO_FREE Dwarf_Frame *frame = NULL;
    Dwarf_Op *rule;
    size_t length;
    return dwarf_cfi_addrframe(tables, address, &frame) == 0 && dwarf_frame_cfa(frame, &rule, &length) == 0 &&
                   length
               ? *rule
               : (Dwarf_Op){0};
}

bool extent_has_frame_at(struct module *module, uint64_t start, uint64_t address)
{
    if (!module->unwind_tables && module->elf)
        module->unwind_tables = dwarf_getcfi_elf(module->elf);
    if (!module->unwind_tables)
        return false;
    Dwarf_Op on_entry = frame_address_rule(module->unwind_tables, start);
    Dwarf_Op here = frame_address_rule(module->unwind_tables, address);
    return here.atom != on_entry.atom || here.number != on_entry.number || here.number2 != on_entry.number2;
}

uint64_t module_unnamed_start(struct module *module, uint64_t address)
{
    const struct extent *extent = extent_at(module, address);
    return extent ? extent->start : address;
}
