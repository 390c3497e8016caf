// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "record/pin.h"
#include "record/versions.h"
#include "util/alloc.h"

/* Beyond this, or a quarter of RLIMIT_NOFILE, files are opened at the end. */
#define PIN_MAX_OPEN 4096
/* Copies take at most this many bytes, and this part of the machine's memory. */
#define PIN_MAX_BYTES (64U << 20)
#define PIN_MEMORY_PART 16
/* Holding a file of the root mount does least harm, so those get only this part. */
#define PIN_ROOT_PART 8

/* A copy has the file's layout, with holes. These sections are in it, by prefix. */
static const char *const pin_sections[] = {
	".eh_frame", ".debug_frame", ".ARM.ex",	   ".plt",
	".iplt",     ".gnu_debug",   ".gopclntab", ".go.",
};

static bool pin_needs_section(const struct elffile *file, const GElf_Shdr *shdr)
{
	const char *name = elffile_section_name(file, shdr);

	switch (shdr->sh_type) {
	case SHT_NOBITS:
		return false;
	case SHT_SYMTAB:
	case SHT_DYNSYM:
	case SHT_STRTAB:
	case SHT_NOTE:
	case SHT_REL:
	case SHT_RELA:
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(pin_sections); i++)
		if (!strncmp(name, pin_sections[i], strlen(pin_sections[i])))
			return true;
	return (!strcmp(name, ".data.rel.ro") ||
		!strcmp(name, ".data.rel.ro.gopclntab")) &&
	       elffile_is_go(file);
}

struct pin_copy {
	const struct elffile *file;
	u64 file_size;
	int fd; /* -1 to measure only */
	u64 bytes; /* with a page for the ends of each part */
	bool failed;
};

static void pin_copy_part(struct pin_copy *copy, u64 offset, u64 size)
{
	off_t from = offset;

	if (offset >= copy->file_size || !size)
		return;
	if (size > copy->file_size - offset)
		size = copy->file_size - offset;
	copy->bytes += size + getpagesize();
	if (copy->fd >= 0 &&
	    (lseek(copy->fd, from, SEEK_SET) < 0 ||
	     sendfile(copy->fd, copy->file->fd, &from, size) != (ssize_t)size))
		copy->failed = true;
}

static void pin_copy_parts(struct pin_copy *copy)
{
	const GElf_Ehdr *ehdr = &copy->file->ehdr;
	GElf_Shdr shdr;

	copy->bytes = 0;
	if (!ehdr->e_shnum) {
		pin_copy_part(copy, 0, copy->file_size);
		return;
	}
	pin_copy_part(copy, 0, ehdr->e_ehsize);
	pin_copy_part(copy, ehdr->e_phoff,
		      (u64)ehdr->e_phnum * ehdr->e_phentsize);
	pin_copy_part(copy, ehdr->e_shoff,
		      (u64)ehdr->e_shnum * ehdr->e_shentsize);
	elffile_for_each_section(copy->file, shdr)
		if (pin_needs_section(copy->file, &shdr))
			pin_copy_part(copy, shdr.sh_offset, shdr.sh_size);
}

/* One copy takes at most half of what is left, so small ones fit for longest. */
static u64 pin_room(const struct pins *pins, const struct pin *pin)
{
	u64 limit =
		(u64)sysconf(_SC_PHYS_PAGES) * getpagesize() / PIN_MEMORY_PART;

	if (limit > PIN_MAX_BYTES)
		limit = PIN_MAX_BYTES;
	if (pin->on_root)
		limit /= PIN_ROOT_PART;
	return limit > pins->bytes ? (limit - pins->bytes) / 2 : 0;
}

/* Whether @file has changed since pin_check() saw it. */
static bool pin_has_changed(const struct pin *pin, const struct elffile *file)
{
	struct stat st;

	return fstat(file->fd, &st) || versions_differ(&pin->st, &st, true);
}

static bool pin_make_copy(struct pins *pins, struct pin *pin,
			  const struct elffile *file, u64 file_size)
{
	struct pin_copy copy = { file, file_size, .fd = -1 };

	pin_copy_parts(&copy);
	if (copy.bytes > pin_room(pins, pin))
		return false;
	copy.fd = memfd_create("names", MFD_CLOEXEC);
	if (copy.fd < 0)
		return false;
	pin_copy_parts(&copy);
	if (copy.failed || pin_has_changed(pin, file) ||
	    ftruncate(copy.fd, file_size)) {
		close(copy.fd);
		return false;
	}
	pin->fd = copy.fd;
	pin->bytes = copy.bytes;
	pins->bytes += copy.bytes;
	return true;
}

/* Devices do not tell, as a bind mount shares its own with the root. */
static long pin_read_mount(int fd)
{
	char *path = xasprintf("/proc/self/fdinfo/%d", fd), line[64];
	FILE *file = fopen(path, "re");
	long id = -1;

	free(path);
	if (!file)
		return id;
	while (fgets(line, sizeof(line), file))
		if (!strncmp(line, "mnt_id:", 7))
			id = strtol(line + 7, NULL, 10);
	fclose(file);
	return id;
}

static bool pin_is_on_root(int fd)
{
	static long root_id;

	if (!root_id) {
		int root = open("/", O_PATH | O_CLOEXEC);

		root_id = pin_read_mount(root);
		if (root >= 0)
			close(root);
	}
	return root_id > 0 && pin_read_mount(fd) == root_id;
}

/* A file that is overwritten keeps its inode. */
static bool pin_was_written(const struct pin *pin, const struct stat *st,
			    bool in_place)
{
	return pin->st.st_size ?
		       versions_differ(&pin->st, st, in_place) :
		       versions_written_after(st, pin->wall_ns, in_place);
}

/* @file if it is the build that ran. Otherwise closes it, and returns NULL. */
static struct elffile *pin_check(struct pin *pin, const struct dso *dso,
				 struct elffile *file, bool in_place)
{
	struct stat st;

	if (file && dso_matches(dso, file) && !fstat(file->fd, &st) &&
	    (dso->id.build_id.size || !pin_was_written(pin, &st, in_place))) {
		pin->st = st;
		return file;
	}
	elffile_close(file);
	return NULL;
}

/* Frees @path. */
static struct elffile *pin_try(struct pin *pin, const struct dso *dso,
			       char *path)
{
	struct elffile *file = elffile_open(path);
	/* The others lead to a file that is still mapped, under whatever name. */
	bool in_place = strstr(path, dso->path);

	free(path);
	return pin_check(pin, dso, file, in_place);
}

/*
 * The path as the task sees it; then the two ways to a deleted file, of which the
 * first takes privilege; then ours, in case the task is gone.
 */
static struct elffile *pin_find(struct pin *pin, const struct dso *dso,
				const struct perfdata_mmap *mmap)
{
	struct elffile *file;

	file = pin_try(pin, dso,
		       xasprintf("/proc/%u/root%s", mmap->pid, dso->path));
	if (!file)
		file = pin_try(pin, dso,
			       xasprintf("/proc/%u/map_files/%" PRIx64
					 "-%" PRIx64,
					 mmap->pid, mmap->start,
					 mmap->start + mmap->len));
	if (!file && (dso->id.build_id.size || dso->id.ino))
		file = pin_try(pin, dso, xasprintf("/proc/%u/exe", mmap->pid));
	return file ?: pin_try(pin, dso, xstrdup(dso->path));
}

bool pin_is_stale(const struct pin *pin, const struct dso *dso, u32 pid)
{
	struct stat st;

	return !dso->id.build_id.size && pin->st.st_size &&
	       versions_stat(&st, pid, dso->path, pin->st.st_ino) &&
	       pin_was_written(pin, &st, true);
}

static bool pin_may_open(const struct pins *pins)
{
	struct rlimit limit;

	return pins->nr < PIN_MAX_OPEN && !getrlimit(RLIMIT_NOFILE, &limit) &&
	       pins->nr < limit.rlim_cur / 4;
}

void pin_take(struct pins *pins, struct pin *pin, const struct dso *dso,
	      const struct perfdata_mmap *mmap, u64 wall_ns)
{
	struct elffile *file;

	pin->wall_ns = versions_earlier(pin->wall_ns, wall_ns);
	/* The file may have been overwritten just after versions.c looked at it. */
	pin->mixed = pin->mixed || pin_is_stale(pin, dso, mmap->pid);
	if (pin->taken || pin->mixed || !pin_may_open(pins))
		return;
	file = pin_find(pin, dso, mmap);
	if (!file)
		return;
	pin->on_root = pin_is_on_root(file->fd);
	if (!pin_make_copy(pins, pin, file, pin->st.st_size))
		pin->fd = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);
	elffile_close(file);
	pin->taken = pin->fd >= 0;
	pins->nr += pin->taken;
}

bool pin_is_in_the_way(const struct pin *pin)
{
	struct stat st;

	return !pin->bytes &&
	       (!pin->on_root || fstat(pin->fd, &st) || !st.st_nlink);
}

struct elffile *pin_open(struct pin *pin, const struct dso *dso)
{
	struct elffile *file;

	if (pin->mixed)
		return NULL;
	if (!pin->taken)
		return pin_try(pin, dso, xstrdup(dso->path));
	file = elffile_adopt(fcntl(pin->fd, F_DUPFD_CLOEXEC, 0));
	return pin->bytes ? file :
			    pin_check(pin, dso, file,
				      pin_is_stale(pin, dso, getpid()));
}

void pin_move(struct pins *pins, struct pin *pin, struct pin *from)
{
	*pin = *from;
	*from = (struct pin){};
	pins->nr += pin->taken;
	pins->bytes += pin->bytes;
}

void pin_drop(struct pins *pins, struct pin *pin)
{
	if (!pin->taken)
		return;
	close(pin->fd);
	pins->nr--;
	pins->bytes -= pin->bytes;
	pin->bytes = 0;
	pin->taken = false;
}
