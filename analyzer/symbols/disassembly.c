#include "analyzer/symbols/disassembly.h"
#include "analyzer/symbols/code.h"
#include "analyzer/symbols/internal.h"
#include "analyzer/symbols/names.h"

#include <dis-asm.h>
#include <inttypes.h>
#include <stdarg.h>

struct printer {
    struct module *module;
    struct code_stretch stretch;
    char *text;
};

static int append_list(struct printer *printer, const char *format, va_list values)
{
    AUTO_FREE char *more = xvasprintf(format, values);
    printer->text = reconcat(printer->text, printer->text, more, NULL);
    return (int)strlen(more);
}

PRINTF_LIKE(2, 3) static int append(void *printer, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    int length = append_list(printer, format, values);
    va_end(values);
    return length;
}

#ifndef UNSTYLED_DISASSEMBLY
PRINTF_LIKE(3, 4)
static int append_styled(void *printer, enum disassembler_style style, const char *format, ...)
{
    (void)style;
    va_list values;
    va_start(values, format);
    int length = append_list(printer, format, values);
    va_end(values);
    return length;
}
#endif

// A place in the code at hand is found by its address alone.
static void append_address(bfd_vma address, struct disassemble_info *info)
{
    struct printer *printer = info->stream;
    append(printer, "%" PRIx64, (uint64_t)address);
    const struct symbol *symbol = module_symbol_at(printer->module, address);
    if (!symbol || (symbol == printer->stretch.symbol && address != symbol->start))
        return;
    AUTO_FREE char *name = name_short(symbol->name, printer->module->language);
    if (address == symbol->start)
        append(printer, " <%s>", name);
    else
        append(printer, " <%s+0x%" PRIx64 ">", name, (uint64_t)address - symbol->start);
}

struct code_stretch disassembly_stretch_at(struct module *module, uint64_t address)
{
    const struct symbol *symbol = module_symbol_at(module, address);
    if (symbol)
        return (struct code_stretch){symbol->start, symbol->start + symbol->size, symbol};
    const struct extent *extent = extent_at(module, address);
    return extent ? (struct code_stretch){extent->start, extent->start + extent->size, NULL}
                  : (struct code_stretch){0};
}

bool disassemble(struct module *module, struct code_stretch stretch, disassembly_visitor *visit,
                 void *context, struct error *err)
{
    bfd *file = module->file;
    disassembler_ftype decode =
        disassembler(bfd_get_arch(file), bfd_big_endian(file), bfd_get_mach(file), file);
    if (!decode)
        return error_set(
            err, "this libopcodes does not know the CPU of %s; build hprof with binutils for all targets",
            module->info.path);
    size_t size;
    const uint8_t *bytes = module_code_at(module, stretch.start, &size);
    if (!bytes)
        return error_set(err, "%s does not hold the code; name the program itself", module->info.path);

    struct printer printer = {.module = module, .stretch = stretch};
    struct disassemble_info info;
#ifndef UNSTYLED_DISASSEMBLY
    init_disassemble_info(&info, &printer, append, append_styled);
#else
    init_disassemble_info(&info, &printer, append);
#endif
    info.flavour = bfd_get_flavour(file);
    info.arch = bfd_get_arch(file);
    info.mach = bfd_get_mach(file);
    info.endian = info.endian_code = bfd_big_endian(file) ? BFD_ENDIAN_BIG : BFD_ENDIAN_LITTLE;
    info.buffer = (bfd_byte *)bytes;
    info.buffer_vma = stretch.start;
    info.buffer_length = MIN(size, stretch.end - stretch.start);
    info.print_address_func = append_address;
    // The option outlives the call, so it is given either way.
    if (module->info.cpu == MODULE_CPU_ARM)
        info.disassembler_options =
            stretch.symbol && module->table.is_thumb[stretch.symbol - module->table.symbols.items]
                ? "force-thumb"
                : "no-force-thumb";
    disassemble_init_for_target(&info);
    for (uint64_t offset = 0; offset < info.buffer_length;) {
        printer.text = xstrdup("");
        int length = decode(stretch.start + offset, &info);
        visit(context, stretch.start + offset, length > 0 ? printer.text : "(bad)");
        free(printer.text);
        offset += MAX(length, 1);
    }
    disassemble_free_target(&info);
    return true;
}
