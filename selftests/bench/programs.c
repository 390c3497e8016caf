// SPDX-License-Identifier: GPL-2.0-only
/*
 * Real programs: programs zstd|xz|sqlite ROUNDS SEED
 *
 * Each round starts from nothing, so that it has page faults as a fresh process
 * does. The libraries are linked statically, which keeps their symbols.
 *
 * cflags: -l:libzstd.a -l:liblzma.a -l:libsqlite3.a -lm -ldl
 */
#include <err.h>
#include <lzma.h>
#include <malloc.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <zstd.h>

#include "util/base.h"

#define TEXT_BYTES (256 << 10)
#define WORDS 2000
#define WORD_MAX 12

static char text[TEXT_BYTES];

/* Words of a random vocabulary, the first ones far more often. */
static void make_text(unsigned short seed)
{
	unsigned short random[3] = { 1, seed, 0 };
	static char words[WORDS][WORD_MAX];
	size_t len = 0;

	for (int i = 0; i < WORDS; i++) {
		for (int n = 2 + nrand48(random) % (WORD_MAX - 3); n--;)
			words[i][n] = (char)('a' + nrand48(random) % 26);
	}
	while (len + WORD_MAX < sizeof(text)) {
		double x = erand48(random);

		len = stpcpy(text + len, words[(int)(x * x * x * WORDS)]) -
		      text;
		text[len++] = ' ';
	}
}

static void run_zstd(char *packed, char *unpacked)
{
	size_t len = ZSTD_compress(packed, TEXT_BYTES, text, TEXT_BYTES, 3);

	if (ZSTD_isError(len) ||
	    ZSTD_decompress(unpacked, TEXT_BYTES, packed, len) != TEXT_BYTES)
		errx(1, "zstd failed");
}

static void run_xz(char *packed, char *unpacked)
{
	size_t len = 0, in = 0, out = 0;
	uint64_t memory = UINT64_MAX;

	if (lzma_easy_buffer_encode(1, LZMA_CHECK_CRC32, NULL, (u8 *)text,
				    TEXT_BYTES / 8, (u8 *)packed, &len,
				    TEXT_BYTES) != LZMA_OK ||
	    lzma_stream_buffer_decode(&memory, 0, NULL, (u8 *)packed, &in, len,
				      (u8 *)unpacked, &out,
				      TEXT_BYTES) != LZMA_OK)
		errx(1, "xz failed");
}

static void run_sqlite(char *sql, char *unused __maybe_unused)
{
	sqlite3 *db;

	snprintf(sql, TEXT_BYTES,
		 "PRAGMA temp_store = MEMORY;"
		 "CREATE TABLE t AS WITH RECURSIVE n(i) AS (VALUES(1) UNION ALL"
		 " SELECT i + 1 FROM n WHERE i < 600)"
		 " SELECT i, substr('%.2000s', i * 7 %% 1000, 900) AS s FROM n;"
		 "CREATE INDEX by_text ON t(s);"
		 "SELECT length(group_concat(upper(s))) FROM t;"
		 "SELECT s FROM t ORDER BY substr(s, 5);",
		 text);
	if (sqlite3_open(":memory:", &db) ||
	    sqlite3_exec(db, sql, NULL, NULL, NULL) || sqlite3_close(db))
		errx(1, "sqlite: %s", sqlite3_errmsg(db));
}

static const struct {
	const char *name;
	void (*run)(char *one, char *two);
} programs[] = {
	{ "zstd", run_zstd },
	{ "xz", run_xz },
	{ "sqlite", run_sqlite },
};

int main(int argc, char **argv)
{
	size_t i = 0;

	while (argc == 4 && i < ARRAY_SIZE(programs) &&
	       strcmp(argv[1], programs[i].name))
		i++;
	if (argc != 4 || i == ARRAY_SIZE(programs))
		errx(2, "usage: programs zstd|xz|sqlite ROUNDS SEED");

	/* Small pages, and freed memory goes back to the kernel. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	mallopt(M_MMAP_THRESHOLD, 128 << 10);

	make_text(strtoul(argv[3], NULL, 10));
	for (long rounds = strtol(argv[2], NULL, 10); rounds > 0; rounds--) {
		char *one = malloc(TEXT_BYTES), *two = malloc(TEXT_BYTES);

		if (!one || !two)
			err(1, "malloc");
		programs[i].run(one, two);
		free(one);
		free(two);
		malloc_trim(0);
	}
	return 0;
}
