#include "analyzer/attach/image.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define DELETED " (deleted)"

bool unwind_library_load(struct unwind_library *library, struct unwind_index *executable)
{
    (void)executable;
#define TAKE(member, function) .member = function,
    *library = (struct unwind_library){UNWIND_FUNCTIONS(TAKE)};
    return true;
}

void images_start(struct images *images)
{
    *images = (struct images){.can_learn = learn_start()};
}

struct image *images_find(struct images *images, const char *name, uint64_t inode)
{
    bool is_vdso = strcmp(name, "[vdso]") == 0;
    if (!is_vdso && (*name != '/' || !inode))
        return NULL;
    size_t size = strlen(name);
    bool is_deleted = size > strlen(DELETED) && strcmp(name + size - strlen(DELETED), DELETED) == 0;
    size -= is_deleted ? strlen(DELETED) : 0;
    uint64_t hash = xcrc32((const unsigned char *)name, (int)size, 0);
    uint32_t index = pair_map_find(&images->by_identity, inode, hash);
    if (index != PAIR_MAP_ABSENT)
        return images->all.items[index];
    if (images->all.count + 1 == IMAGE_KERNEL)
        return NULL;
    struct image *image = xmalloc(sizeof *image);
    *image = (struct image){.path = is_vdso ? xstrdup("linux-vdso.so.1") : xstrndup(name, size),
                            .inode = inode,
                            .number = images->all.count + 1,
                            .is_vdso = is_vdso,
                            .is_deleted = is_deleted,
                            .fd = -1};
    pair_map_intern(&images->by_identity, inode, hash, images->all.count);
    ARRAY_PUSH(images->all, image);
    return image;
}

static int open_file(const struct mapping *mapping, int pid)
{
    const struct image *image = mapping->image;
    AUTO_FREE char *in_its_root = xasprintf("/proc/%d/root%s", pid, image->path);
    AUTO_FREE char *executable = xasprintf("/proc/%d/exe", pid);
    AUTO_FREE char *mapped =
        xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, pid, mapping->start, mapping->end);
    const char *paths[] = {image->path, in_its_root, executable, mapped};
    struct stat status;
    for (size_t i = 0; i < ARRAY_SIZE(paths); i++)
        if (stat(paths[i], &status) == 0 && S_ISREG(status.st_mode) && status.st_ino == image->inode)
            return open(paths[i], O_RDONLY | O_CLOEXEC);
    // Layered file systems show another inode than the mapping's.
    for (size_t i = 2; i-- > 0 && !image->is_deleted;)
        if (stat(paths[i], &status) == 0 && S_ISREG(status.st_mode))
            return open(paths[i], O_RDONLY | O_CLOEXEC);
    return -1;
}

static bool read_header(int fd, const void *file_header, size_t index, Elf64_Phdr *out)
{
    const Elf64_Ehdr *wide = file_header;
    const Elf32_Ehdr *narrow = file_header;
    if (wide->e_ident[EI_CLASS] == ELFCLASS64)
        return index < wide->e_phnum &&
               pread(fd, out, sizeof *out, (off_t)(wide->e_phoff + index * sizeof *out)) == sizeof *out;
    Elf32_Phdr part;
    if (index >= narrow->e_phnum ||
        pread(fd, &part, sizeof part, (off_t)(narrow->e_phoff + index * sizeof part)) != sizeof part)
        return false;
    *out = (Elf64_Phdr){part.p_type,  part.p_flags,  part.p_offset, part.p_vaddr,
                        part.p_paddr, part.p_filesz, part.p_memsz,  part.p_align};
    return true;
}

static void measure_span(struct place *place, uint64_t *low)
{
    uint64_t high = 0, page = (uint64_t)sysconf(_SC_PAGESIZE);
    *low = UINT64_MAX;
    for (size_t i = 0; i < place->image.header_count; i++) {
        const Elf64_Phdr *header = &place->image.headers[i];
        if (header->p_type == PT_LOAD) {
            *low = MIN(*low, header->p_vaddr & -page);
            high = MAX(high, header->p_vaddr + header->p_memsz);
        }
    }
    place->size = high > *low ? high - *low : 0;
}

// What the file lacks reads as zeros.
static bool map_segments(struct image *image)
{
    struct place *place = &image->place;
    uint64_t low, page = (uint64_t)sysconf(_SC_PAGESIZE), size = (uint64_t)lseek(image->fd, 0, SEEK_END);
    measure_span(place, &low);
    void *copy = mmap(NULL, place->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return false;
    place->start = (uintptr_t)copy;
    place->module = MODULE_EXECUTABLE; // Any file may lack an index.
    place->image.bias = place->start - low;
    for (size_t i = 0; i < place->image.header_count; i++) {
        const Elf64_Phdr *header = &place->image.headers[i];
        uint64_t slack = header->p_vaddr % page, length = MIN(header->p_filesz, header->p_memsz);
        if (header->p_type == PT_LOAD && header->p_offset < size && header->p_offset % page == slack &&
            header->p_vaddr + header->p_memsz > header->p_vaddr)
            (void)mmap((void *)(place->image.bias + header->p_vaddr - slack),
                       slack + MIN(length, size - header->p_offset), PROT_READ, MAP_PRIVATE | MAP_FIXED,
                       image->fd, (off_t)(header->p_offset - slack));
    }
    return true;
}

static void load_file(struct image *image)
{
    union {
        Elf64_Ehdr wide;
        Elf32_Ehdr narrow;
    } file;
    if (pread(image->fd, &file, sizeof file, 0) != sizeof file || memcmp(&file, ELFMAG, SELFMAG) != 0)
        return;
    ARRAY(Elf64_Phdr) headers = {0};
    for (Elf64_Phdr header; read_header(image->fd, &file, headers.count, &header);)
        ARRAY_PUSH(headers, header);
    image->place.image = (struct elf_image){headers.items, headers.count, 0};
    if (!map_segments(image)) {
        free(headers.items);
        image->place = (struct place){0};
        return;
    }
    image->is_native = file.wide.e_ident[EI_CLASS] == ELFCLASS64;
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", image->fd);
    if (image->is_native && !elf_image_header(&image->place.image, PT_GNU_EH_FRAME))
        image->made_index = unwind_index_make(path, &image->place.image, &image->index);
}

// All processes of one word size have the same vDSO.
static void load_vdso(struct image *image)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!file)
        return;
    uint64_t low;
    image->place.start = (uintptr_t)file;
    image->place.image =
        (struct elf_image){(const Elf64_Phdr *)(image->place.start + file->e_phoff), file->e_phnum, 0};
    measure_span(&image->place, &low);
    image->place.image.bias = image->place.start - low;
    image->is_native = true;
}

void image_load(const struct mapping *mapping, int pid)
{
    struct image *image = mapping->image;
    if (image->was_tried)
        return;
    image->was_tried = true;
    if (image->is_vdso)
        load_vdso(image);
    else if ((image->fd = open_file(mapping, pid)) >= 0)
        load_file(image);
}

frame_t image_frame(const struct mapping *mapping, int pid, uint64_t address)
{
    if (!mapping || !mapping->image)
        return frame_make(0, address);
    image_load(mapping, pid);
    const struct elf_image *elf = &mapping->image->place.image;
    uint64_t offset = address - mapping->start + mapping->offset;
    // A return address may lie just past its segment.
    for (const Elf64_Phdr *header = elf->headers; header && header < elf->headers + elf->header_count;
         header++)
        if (header->p_type == PT_LOAD && header->p_flags & PF_X &&
            offset - header->p_offset <= header->p_filesz)
            return frame_make(mapping->image->number, offset - header->p_offset + header->p_vaddr);
    return frame_make(mapping->image->number, offset);
}

static const struct image *native_image(const struct images *images, frame_t frame)
{
    uint32_t number = frame_address(frame).module;
    return number && images->all.items[number - 1]->is_native ? images->all.items[number - 1] : NULL;
}

const uint8_t *images_code(const struct images *images, frame_t frame, size_t before, size_t size)
{
    const struct image *image = native_image(images, frame);
    if (!image)
        return NULL;
    uintptr_t address = image->place.image.bias + frame_address(frame).offset;
    const Elf64_Phdr *segment = elf_image_segment(&image->place.image, address - before);
    return segment && segment->p_flags & PF_X &&
                   segment == elf_image_segment(&image->place.image, address - before + size - 1)
               ? (const uint8_t *)address
               : NULL;
}

struct rule images_rule(struct images *images, frame_t frame)
{
    struct rule rule = {.kind = RULE_MISSING};
    const struct image *image = native_image(images, frame);
    if (!image || !images->can_learn)
        return rule;
    uint32_t index = pair_map_intern(&images->rule_of_frame, frame, 0, images->rules.count);
    if (index < images->rules.count)
        return images->rules.items[index];
    const uint8_t *code = images_code(images, frame, 0, sizeof CPU_SIGRETURN - 1);
    learn_use_index(&image->made_index);
    if (code && memcmp(code, CPU_SIGRETURN, sizeof CPU_SIGRETURN - 1) == 0)
        rule.kind = RULE_SIGNAL;
    else
        learn_rule(&image->place, image->place.image.bias + frame_address(frame_inside(frame)).offset, &rule);
    ARRAY_PUSH(images->rules, rule);
    return rule;
}

void images_free(struct images *images)
{
    ARRAY_EACH (each, images->all) {
        struct image *image = *each;
        if (image->place.start && !image->is_vdso) {
            munmap((void *)image->place.start, image->place.size);
            free((void *)image->place.image.headers);
        }
        auto_close(&image->fd);
        buffer_free(&image->index);
        free(image->path);
        free(image);
    }
    free(images->all.items);
    free(images->rules.items);
    pair_map_free(&images->by_identity);
    pair_map_free(&images->rule_of_frame);
}
