#include "analyzer/attach/image.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define DELETED " (deleted)"

void images_start(struct images *images)
{
    *images = (struct images){.rules = xcalloc(1, sizeof *images->rules)};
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

// Sets the image's size, and returns the link-time address where it starts. The size is 0 if a segment wraps.
static uint64_t measure_span(struct image *image)
{
    uint64_t low = UINT64_MAX, high = 0, page = (uint64_t)sysconf(_SC_PAGESIZE);
    for (size_t i = 0; i < image->elf.header_count; i++) {
        const Elf64_Phdr *header = &image->elf.headers[i];
        if (header->p_type != PT_LOAD)
            continue;
        if (header->p_vaddr + header->p_memsz < header->p_vaddr)
            return 0;
        low = MIN(low, header->p_vaddr & -page);
        high = MAX(high, header->p_vaddr + header->p_memsz);
    }
    image->size = high > low ? high - low : 0;
    return low;
}

// What the file lacks reads as zeros.
static bool map_segments(struct image *image)
{
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), size = (uint64_t)lseek(image->fd, 0, SEEK_END);
    uint64_t low = measure_span(image);
    void *copy = mmap(NULL, image->size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return false;
    image->start = (uintptr_t)copy;
    image->elf.bias = image->start - low;
    for (size_t i = 0; i < image->elf.header_count; i++) {
        const Elf64_Phdr *header = &image->elf.headers[i];
        uint64_t slack = header->p_vaddr % page, length = MIN(header->p_filesz, header->p_memsz);
        if (header->p_type == PT_LOAD && header->p_offset < size && header->p_offset % page == slack &&
            length)
            (void)mmap((void *)(image->elf.bias + header->p_vaddr - slack),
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
    image->elf = (struct elf_image){headers.items, headers.count, 0};
    if (!map_segments(image)) {
        free(headers.items);
        image->elf = (struct elf_image){0};
        return;
    }
    image->is_native = file.wide.e_ident[EI_CLASS] == ELFCLASS64;
    AUTO_FREE char *path = xasprintf("/proc/self/fd/%d", image->fd);
    if (image->is_native && !elf_image_header(&image->elf, PT_GNU_EH_FRAME))
        image->index = eh_frame_make_index(path, &image->elf, &image->index_storage);
}

// All processes of one word size have the same vDSO.
static void load_vdso(struct image *image)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!file)
        return;
    image->start = (uintptr_t)file;
    image->elf = (struct elf_image){(const Elf64_Phdr *)(image->start + file->e_phoff), file->e_phnum, 0};
    image->elf.bias = image->start - measure_span(image);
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

static uint64_t link_time_address(const struct elf_image *elf, uint64_t file_offset)
{
    for (size_t i = 0; i < elf->header_count; i++) {
        const Elf64_Phdr *header = &elf->headers[i];
        if (header->p_type == PT_LOAD && header->p_flags & PF_X &&
            file_offset - header->p_offset < header->p_filesz)
            return file_offset - header->p_offset + header->p_vaddr;
    }
    return file_offset;
}

struct walker_code image_code(const struct mapping *mapping, int pid, uint64_t address)
{
    struct walker_code code = {.start = mapping->start, .size = mapping->end - mapping->start};
    const struct image *image = mapping->image;
    if (!image)
        return code;
    image_load(mapping, pid);
    code.module = image->number;
    code.bias = address - link_time_address(&image->elf, address - mapping->start + mapping->offset);
    if (image->is_native) {
        code.image = image->elf;
        code.index = &image->index;
    }
    return code;
}

void images_free(struct images *images)
{
    ARRAY_EACH (each, images->all) {
        struct image *image = *each;
        if (image->start && !image->is_vdso) {
            munmap((void *)image->start, image->size);
            free((void *)image->elf.headers);
        }
        auto_close(&image->fd);
        buffer_free(&image->index_storage);
        free(image->path);
        free(image);
    }
    free(images->all.items);
    free(images->rules);
    pair_map_free(&images->by_identity);
}
