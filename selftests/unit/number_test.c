// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>

#include "kselftest_harness.h"

#include "util/number.h"

TEST(numbers_are_strict)
{
	static const char *const bad[] = { "",	 "-1", "+1", " 1",
					   "1 ", "0x", "1e3" };
	u64 value;

	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_EQ(-EINVAL, number_parse(bad[i], &value));
	EXPECT_EQ(-ERANGE, number_parse("18446744073709551616", &value));
	ASSERT_EQ(0, number_parse("18446744073709551615", &value));
	EXPECT_EQ(UINT64_MAX, value);
	ASSERT_EQ(0, number_parse("010", &value));
	EXPECT_EQ(10, value);
}

TEST(lists_are_sorted_sets)
{
	static const char *const bad[] = { ",",	 "1,",	    "3-1",
					   "1-", "0-65536", "2147483648" };
	static const int wanted[] = { 0, 2, 3, 4, 9, 4000000 };
	struct number_list list = {};

	ASSERT_EQ(0, number_list_parse(&list, "9,4000000,2-4,3,0"));
	ASSERT_EQ(ARRAY_SIZE(wanted), list.nr);
	EXPECT_EQ(0, memcmp(wanted, list.values, sizeof(wanted)));
	EXPECT_FALSE(number_list_has(&list, 1));
	for (size_t i = 0; i < ARRAY_SIZE(bad); i++)
		EXPECT_NE(0, number_list_parse(&list, bad[i]));
	number_list_free(&list);
}

TEST_HARNESS_MAIN
