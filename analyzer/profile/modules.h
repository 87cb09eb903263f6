// modules.h: finds the very files that a profile was recorded from, or else stands the recording in for them.
#pragma once
#include "analyzer/profile/builder.h"

// Takes over `code` as the program that the report is about.
void modules_add_program(struct builder *builder, struct module *code);
// Fails if the user named a program and the file was recorded from an unrelated one.
MUST_CHECK bool modules_check_program(struct builder *builder, const struct gmon_file *file, const char *path,
                                      struct error *err);
// Makes every module of the file ready for look-ups. Call it before reading any of the file's processes.
void modules_prepare(struct builder *builder, const struct gmon_file *file, const char *path);
// The profile's module for each of the process's. The caller frees the result.
uint32_t *modules_of_process(struct builder *builder, const struct gmon_process *process);
