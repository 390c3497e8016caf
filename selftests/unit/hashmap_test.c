// SPDX-License-Identifier: GPL-2.0-only
#include "kselftest_harness.h"

#include "util/strpool.h"

TEST(agrees_with_an_array)
{
	static char items[512];
	void *model[ARRAY_SIZE(items)] = {};
	struct hashmap map = {};
	size_t nr = 0;

	srandom(1);
	for (int step = 0; step < 100000; step++) {
		size_t i = random() % ARRAY_SIZE(model);
		void *item = random() % 3 ? &items[random() % sizeof(items)] :
					    NULL;
		u64 key = (u64)i << 40;

		ASSERT_EQ(model[i], hashmap_get(&map, key));
		ASSERT_EQ(model[i], item ? hashmap_set(&map, key, item) :
					   hashmap_remove(&map, key));
		nr += !!item - !!model[i];
		model[i] = item;
		ASSERT_EQ(nr, map.nr);
	}
	hashmap_for_each(&map, slot) {
		ASSERT_EQ(model[slot->key >> 40], hashmap_ptr(slot));
		nr--;
	}
	EXPECT_EQ(0, nr);
	hashmap_clear(&map);
}

static bool same_string(const void *item, const void *arg)
{
	return !strcmp(item, arg);
}

TEST(items_with_one_hash_stay_apart)
{
	struct hashmap map = {};

	hashmap_add(&map, 7, "one");
	hashmap_add(&map, 7, "two");
	EXPECT_STREQ("two", hashmap_match(&map, 7, same_string, "two"));
	EXPECT_STREQ("one", hashmap_match(&map, 7, same_string, "one"));
	EXPECT_EQ(NULL, hashmap_match(&map, 7, same_string, "three"));
	hashmap_clear(&map);
}

TEST(interned_strings_keep_their_address)
{
	static char large[100000];
	struct strpool pool = {};
	const char *first[1000];
	char name[16];

	memset(large, 'x', sizeof(large) - 1);
	for (int i = 0; i < 2000; i++) {
		sprintf(name, "name%d", i % 1000);
		if (i < 1000)
			first[i] = strpool_intern(&pool, name);
		ASSERT_EQ(first[i % 1000], strpool_intern(&pool, name));
		ASSERT_STREQ(name, first[i % 1000]);
		ASSERT_STREQ(large, strpool_intern(&pool, large));
	}
	strpool_clear(&pool);
}

TEST_HARNESS_MAIN
