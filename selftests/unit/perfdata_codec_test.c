// SPDX-License-Identifier: GPL-2.0-only
/* Round trips over random layouts: of single records, and of whole recordings. */
#include "kselftest_harness.h"

#include "perfdata/format.h"
#include "perfdata/reader.h"
#include "perfdata/writer.h"
#include "unit/layout.h"
#include "util/alloc.h"

#define NR_EVENTS 3
#define NR_RECORDS 400
#define NR_SEEDS 8
#define FIRST_ID 100

static u64 encoded[PERFDATA_RECORD_MAX / sizeof(u64)];

static void put_record(struct layout *layout)
{
	if (scratch_random(&layout->seed) % 3)
		layout_put_sample(layout);
	else
		layout_put_sideband(layout);
}

TEST(records_decode_and_encode_to_the_same_bytes)
{
	for (u64 i = 0; i < 5000; i++) {
		struct wire_buf buf = {};
		struct layout layout = {
			.buf = &buf, .seed = i, .id = 7, .time = i
		};
		struct perfdata_event event = { .attr = layout_attr(
							&layout.seed) };
		const struct perfdata_sample *sample;
		struct perfdata_record record;

		layout.attr = &event.attr;
		put_record(&layout);
		ASSERT_EQ(0,
			  perfdata_record_decode(&record, &event, buf.bytes));
		ASSERT_EQ(i, perfdata_record_time(&event, buf.bytes));
		ASSERT_EQ(i, record.time);
		ASSERT_EQ(7, record.id);
		ASSERT_EQ(layout.pid, record.pid);
		sample = &record.sample;
		if (record.type == PERF_RECORD_SAMPLE) {
			ASSERT_EQ(layout.ip, sample->ip);
			ASSERT_EQ(layout.period, sample->period);
			ASSERT_EQ(layout.code_page_size,
				  sample->code_page_size);
			ASSERT_EQ(
				layout.last_frame,
				sample->nr_callchain ?
					sample->callchain[sample->nr_callchain -
							  1] :
					0);
		}
		ASSERT_EQ(buf.size, perfdata_record_encode(&record, encoded));
		ASSERT_EQ(0, memcmp(buf.bytes, encoded, buf.size))
		TH_LOG("seed %d", (int)i);
		wire_buf_free(&buf);
	}
}

TEST(dropping_stacks_changes_nothing_else)
{
	for (u64 i = 0; i < 2000; i++) {
		struct wire_buf buf = {};
		struct layout layout = { .buf = &buf, .seed = i };
		struct perfdata_event event = { .attr = layout_attr(
							&layout.seed) };
		struct perfdata_record record;
		int size;

		layout.attr = &event.attr;
		layout_put_sample(&layout);
		perfdata_record_decode(&record, &event, buf.bytes);
		record.sample.nr_callchain = 0;
		record.sample.stack_size = 0;
		size = perfdata_record_encode(&record, encoded);
		perfdata_record_drop_stacks(&event, buf.bytes);
		ASSERT_EQ(0, memcmp(buf.bytes, encoded, size));
		wire_buf_free(&buf);
	}
}

/* Each cut is in memory of just its size, so ASan sees any read past it. */
TEST(no_length_is_trusted_beyond_its_record)
{
	for (u64 i = 0; i < 1000; i++) {
		struct wire_buf buf = {};
		struct layout layout = { .buf = &buf, .seed = i };
		struct perfdata_event event = { .attr = layout_attr(
							&layout.seed) };

		layout.attr = &event.attr;
		layout_put_sample(&layout);
		for (size_t size = 8; size < buf.size; size += 8) {
			struct perf_event_header *cut =
				memcpy(xmalloc(size), buf.bytes, size);
			struct perfdata_record record;

			cut->size = size;
			perfdata_record_time(&event, cut);
			ASSERT_EQ(-EBADMSG,
				  perfdata_record_decode(&record, &event, cut));
			free(cut);
		}
		wire_buf_free(&buf);
	}
}

/* Events of different layouts in one stream, with times in order. */
struct mix {
	struct perfdata_events events;
	struct wire_buf records;
};

static struct mix mix_new(u64 seed, bool swap)
{
	struct mix mix = {};
	struct layout layout = { .buf = &mix.records,
				 .swap = swap,
				 .seed = seed };

	for (int i = 0; i < NR_EVENTS; i++) {
		struct perf_event_attr attr = layout_attr(&layout.seed);

		/* With ids, the reader would split the reads. */
		attr.read_format &= ~PERF_FORMAT_ID;
		perfdata_events_add_id(&mix.events,
				       perfdata_events_add(&mix.events, &attr,
							   "event"),
				       FIRST_ID + i);
	}
	for (layout.time = 1; layout.time <= NR_RECORDS; layout.time++) {
		layout.id = FIRST_ID + scratch_random(&layout.seed) % NR_EVENTS;
		layout.attr = &mix.events.event[layout.id - FIRST_ID]->attr;
		put_record(&layout);
	}
	return mix;
}

static void mix_free(struct mix *mix)
{
	perfdata_events_free(&mix->events);
	wire_buf_free(&mix->records);
}

/* Whether @fd, which this closes, holds just what @mix does. */
static bool mix_is_in(const struct mix *mix, int fd)
{
	struct perfdata_reader *reader = perfdata_reader_open_fd(fd, "mix");
	const struct perfdata_record *record;
	struct wire_buf seen = {};
	bool same = reader;

	while (same && perfdata_reader_next(reader, &record) > 0) {
		wire_put(&seen, encoded,
			 perfdata_record_encode(record, encoded));
		same = !memcmp(&record->event->attr,
			       &mix->events.event[record->id - FIRST_ID]->attr,
			       sizeof(record->event->attr));
	}
	same = same && !perfdata_reader_damaged(reader) &&
	       seen.size == mix->records.size &&
	       !memcmp(seen.bytes, mix->records.bytes, seen.size);
	perfdata_reader_close(reader);
	wire_buf_free(&seen);
	close(fd);
	return same;
}

/* As a ring gives them: in pieces that end anywhere. */
static int mix_write(const struct mix *mix, bool pipe, int zstd_level, u64 seed)
{
	struct perfdata_writer_opts opts = { scratch_file(NULL, 0), "mix", pipe,
					     zstd_level };
	struct perfdata_env env = {};
	struct perfdata_writer *writer =
		perfdata_writer_open(&opts, &mix->events, &env);

	for (size_t at = 0, len; at < mix->records.size; at += len) {
		len = scratch_random(&seed) % 30000;
		if (len > mix->records.size - at)
			len = mix->records.size - at;
		perfdata_writer_bytes(writer, mix->records.bytes + at, len);
	}
	return perfdata_writer_finish(writer, NULL) ? -1 : opts.fd;
}

TEST(files_and_streams_give_back_what_was_written)
{
	for (u64 seed = 0; seed < 4 * NR_SEEDS; seed++) {
		struct mix mix = mix_new(seed, false);
		int fd = mix_write(&mix, seed & 1, seed & 2, seed);
		struct wire_buf bytes = scratch_contents(fd);

		ASSERT_TRUE(mix_is_in(&mix, fd));
		ASSERT_TRUE(
			mix_is_in(&mix, scratch_pipe(bytes.bytes, bytes.size)));
		wire_buf_free(&bytes);
		mix_free(&mix);
	}
}

static void put_pipe_head(struct layout *layout, const struct mix *mix,
			  u32 attr_size)
{
	scratch_put(layout->buf, layout->swap, PERFDATA_MAGIC, 8);
	scratch_put(layout->buf, layout->swap, 16, 8);
	for (int i = 0; i < NR_EVENTS; i++) {
		scratch_put(layout->buf, layout->swap, 64, 4);
		scratch_put(layout->buf, layout->swap, 0, 2);
		scratch_put(layout->buf, layout->swap, 8 + attr_size + 8, 2);
		layout->attr = &mix->events.event[i]->attr;
		layout_put_attr(layout, attr_size);
		scratch_put(layout->buf, layout->swap, FIRST_ID + i, 8);
	}
}

/* The feature bits are longs of @long_size: the host name, and bit 40. */
static void put_file_head(struct layout *layout, const struct mix *mix,
			  u32 attr_size, size_t long_size)
{
	const u64 attrs = 104 + 8 * NR_EVENTS,
		  attrs_size = NR_EVENTS * (attr_size + 16);
	const u64 words[] = { PERFDATA_MAGIC,
			      104,
			      attr_size + 16,
			      attrs,
			      attrs_size,
			      attrs + attrs_size,
			      mix->records.size,
			      0,
			      0 };
	const u64 features = 1ULL << 3 | 1ULL << 40;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		scratch_put(layout->buf, layout->swap, words[i], 8);
	for (size_t at = 0; at < 8; at += long_size)
		scratch_put(layout->buf, layout->swap, features >> 8 * at,
			    long_size);
	wire_put(layout->buf, NULL, 24);
	for (int i = 0; i < NR_EVENTS; i++)
		scratch_put(layout->buf, layout->swap, FIRST_ID + i, 8);
	for (int i = 0; i < NR_EVENTS; i++) {
		layout->attr = &mix->events.event[i]->attr;
		layout_put_attr(layout, attr_size);
		scratch_put(layout->buf, layout->swap, 104 + 8 * i, 8);
		scratch_put(layout->buf, layout->swap, 8, 8);
	}
}

static void put_file_tail(struct layout *layout)
{
	u64 contents = layout->buf->size + 32;

	for (int i = 0; i < 2; i++) {
		scratch_put(layout->buf, layout->swap, contents, 8);
		scratch_put(layout->buf, layout->swap, 12, 8);
	}
	scratch_put(layout->buf, layout->swap, 8, 4);
	wire_put(layout->buf, "faraway", 8);
}

TEST(either_byte_order_word_size_and_attr_size)
{
	for (u64 seed = 0; seed < 8 * NR_SEEDS; seed++) {
		bool swap = seed & 1, pipe = seed & 2;
		struct mix ours = mix_new(seed, false),
			   theirs = mix_new(seed, swap);
		struct wire_buf file = {};
		struct layout layout = { .buf = &file, .swap = swap };
		u32 attr_size = 104 + 8 * (seed % 11);
		struct perfdata_reader *reader;
		int fd;

		if (pipe)
			put_pipe_head(&layout, &theirs, attr_size);
		else
			put_file_head(&layout, &theirs, attr_size,
				      seed & 4 ? 4 : 8);
		wire_put(&file, theirs.records.bytes, theirs.records.size);
		if (!pipe)
			put_file_tail(&layout);
		if (seed % 3 == 0)
			memcpy(file.bytes, "PERFFILE", 8);
		fd = scratch_file(file.bytes, file.size);
		reader = perfdata_reader_open_fd(fd, "foreign");
		ASSERT_NE(NULL, reader);
		ASSERT_STREQ(pipe ? "" : "faraway",
			     perfdata_reader_env(reader)->hostname ?: "");
		perfdata_reader_close(reader);
		ASSERT_TRUE(mix_is_in(&ours, fd))
		TH_LOG("seed %d", (int)seed);
		wire_buf_free(&file);
		mix_free(&ours);
		mix_free(&theirs);
	}
}

TEST_HARNESS_MAIN
