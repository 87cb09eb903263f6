// proc.h: what /proc tells of a process without perf_event. A process or thread may vanish at any moment.
#pragma once
#include "analyzer/util/memory.h"
#include "gmon/files.h"

typedef ARRAY(int) id_list;

static inline void id_list_free(id_list *list)
{
    free(list->items);
}

#define AUTO_IDS __attribute__((cleanup(id_list_free))) id_list

bool id_list_has(const id_list *list, int id);

// What a task has used since it began.
struct usage {
    double cpu_ns, user_ns, system_ns; // /proc gives the last two in steps of 10 ms.
    double minor_faults, major_faults, switches;
};

void usage_add(struct usage *sum, const struct usage *part, int sign);

struct proc_origin {
    int pid, parent;
    uint64_t start_ticks; // With the pid, it identifies a process for good.
};

// The file /proc/ID/NAME, or no data. The caller frees it.
struct file_bytes proc_read(int id, const char *name);
int proc_process_of(int tid);  // 0 if there is no such thread.
id_list proc_processes(void);  // The caller frees the items.
id_list proc_threads(int pid); // The same.
// Adds the descendants of the processes in the list, as far as the kernel lists children.
void proc_add_descendants(id_list *family);
char *proc_name(int tid);                // Printable, or NULL. The caller frees it.
struct proc_origin proc_origin(int pid); // Zeroed if the process has ended.
bool proc_catches(int pid, int signal);
uint64_t proc_peak_resident_bytes(int pid); // Since it began or called exec; 0 if unknown.
bool proc_is_alive(int id, bool whole_process);
bool proc_thread_cpu(int tid, double *cpu_ns);
bool proc_process_cpu(int pid, double *cpu_ns);
bool proc_thread_usage(int tid, struct usage *out);
// With its finished threads and the children that it has waited for, but without `switches`.
bool proc_process_usage(int pid, struct usage *out);
