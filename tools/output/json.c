// SPDX-License-Identifier: GPL-2.0-only
#include <math.h>

#include "output/json.h"

void json_key(struct out *out, const char *key)
{
	out_puts(out, ", \"");
	out_puts(out, key);
	out_puts(out, "\": ");
}

void json_string(struct out *out, const char *key, const char *value)
{
	json_key(out, key);
	if (value)
		out_quoted(out, value);
	else
		out_puts(out, "null");
}

void json_integer(struct out *out, const char *key, u64 value)
{
	json_key(out, key);
	out_decimal(out, value, 0, ' ');
}

void json_real(struct out *out, const char *key, double value)
{
	json_key(out, key);
	if (isfinite(value))
		out_printf(out, "%.12g", value);
	else
		out_puts(out, "null");
}

void json_bool(struct out *out, const char *key, bool value)
{
	json_key(out, key);
	out_puts(out, value ? "true" : "false");
}

static bool json_is_scaled(const struct perfdata_event *event)
{
	return event->unit || event->scale != 1;
}

static void json_print_field(struct out *out, const struct profile_key *key,
			     enum profile_field field)
{
	out_printf(out, "\"%s\": ", profile_field_names[field]);
	if (profile_key_text(key, field))
		out_quoted(out, profile_key_text(key, field));
	else
		out_printf(out, "%d", profile_key_number(key, field));
}

void json_begin_row(struct out *out, const struct profile_sort *sort,
		    const struct profile_key *key)
{
	for (size_t i = 0; i < sort->nr; i++) {
		out_puts(out, i ? ", " : "{");
		json_print_field(out, key, sort->fields[i]);
	}
}

void json_print_unit(struct out *out, const struct profile_event *event)
{
	if (!json_is_scaled(event->event))
		return;
	json_string(out, "unit", event->event->unit);
	json_real(out, "scale", event->event->scale);
	json_real(out, "value", event->tally.weight * event->event->scale);
}

static void json_print_tally(struct out *out, const struct profile_event *event,
			     const struct tally *tally, bool total)
{
	struct share share = profile_share(event, tally);

	json_integer(out, total ? "total_samples" : "samples", tally->samples);
	json_integer(out, total ? "total_weight" : "weight", tally->weight);
	if (json_is_scaled(event->event))
		json_real(out, total ? "total_value" : "value",
			  tally->weight * event->event->scale);
	json_real(out, total ? "total_share" : "share", share.value);
	json_real(out, total ? "total_share_low" : "share_low", share.low);
	json_real(out, total ? "total_share_high" : "share_high", share.high);
}

static void json_print_row(struct out *out, const struct profile *profile,
			   const struct profile_event *event,
			   const struct profile_row *row)
{
	bool children = profile->view == PROFILE_CHILDREN;

	json_begin_row(out, &profile->sort, &row->key);
	if (children)
		json_print_tally(out, event, &row->self, false);
	json_print_tally(out, event, &row->tally, children);
	if (event->ratio.key)
		json_real(out, event->ratio.key,
			  profile_ratio(profile, event, row).value);
	out_putc(out, '}');
}

static void json_print_summary(struct out *out, const struct profile *profile,
			       const struct profile_event *event)
{
	const struct perfdata_event_info *info = &event->event->info;

	json_string(out, "route", perfdata_route_name(info->route));
	json_integer(out, "samples", event->tally.samples);
	json_integer(out, "weight", event->tally.weight);
	if (info->flags & PERFDATA_EVENT_HAS_TOTAL)
		json_integer(out, "count", info->total);
	else
		json_string(out, "count", NULL);
	json_integer(out, "unsampled", info->unsampled);
	json_integer(out, "throttled", event->throttled);
	json_string(out, "time_profile_warning", event->doubt.cause);
	json_bool(out, "shared", counter_is_shared(event->event));
	if (counter_is_shared(event->event))
		json_integer(out, "idle", event->idle);
	json_print_unit(out, event);
	if (event->ratio.key) {
		json_real(out, event->ratio.key,
			  profile_ratio(profile, event, NULL).value);
		json_string(out, "numerator", event->ratio.numerator->name);
		json_string(out, "denominator", event->ratio.denominator->name);
	}
}

static void json_print_timeline(struct out *out,
				const struct timeline *timeline,
				const struct perfdata_event *event)
{
	json_key(out, "timeline");
	out_putc(out, '[');
	for (size_t i = 0; i < timeline->nr; i++) {
		struct timeline_point point =
			timeline_point(timeline, event, i);

		out_printf(out, "%s\n  {\"time\": %.12g", i ? "," : "",
			   point.time);
		json_real(out, "duration", point.duration);
		out_printf(out, ", \"weight\": %.0f", point.weight);
		if (counter_is_shared(event))
			out_printf(out, ", \"idle\": %.0f", point.idle);
		json_real(out, "rate",
			  point.weight * event->scale / point.duration);
		out_putc(out, '}');
	}
	out_putc(out, ']');
}

static void json_print_marks(struct out *out, const struct timeline *timeline)
{
	json_integer(out, "marks_left_out", timeline->marks_left_out);
	json_key(out, "marks");
	out_putc(out, '[');
	for (size_t i = 0; i < timeline->nr_marks; i++) {
		const struct timeline_mark *mark = &timeline->marks[i];

		out_printf(out, "%s\n {\"time\": %.12g", i ? "," : "",
			   timeline_seconds(timeline, mark->begin));
		json_string(out, "name", mark->name);
		out_printf(out, ", \"pid\": %d, \"tid\": %d", (s32)mark->pid,
			   (s32)mark->tid);
		if (mark->span) {
			json_real(out, "duration",
				  (double)(mark->end - mark->begin) /
					  NSEC_PER_SEC);
			json_integer(out, "depth", mark->depth);
		}
		out_putc(out, '}');
	}
	out_putc(out, ']');
}

static void json_print_event(struct out *out, const struct profile *profile,
			     const struct profile_event *event)
{
	out_puts(out, "{\"name\": ");
	out_quoted(out, event->event->name);
	json_print_summary(out, profile, event);
	json_key(out, "rows");
	out_putc(out, '[');
	for (size_t i = 0; i < event->nr_rows && !out->error; i++) {
		out_puts(out, i ? ",\n  " : "\n  ");
		json_print_row(out, profile, event, event->rows[i]);
	}
	out_putc(out, ']');
	if (profile->timeline)
		json_print_timeline(out, profile->timeline, event->event);
	out_putc(out, '}');
}

void json_print(struct out *out, const struct profile *profile)
{
	const char *separator = "\n ";

	out_puts(out, "{\"lost\": ");
	out_decimal(out, profile->lost, 0, ' ');
	json_bool(out, "damaged", profile->damaged);
	if (profile->timeline)
		json_print_marks(out, profile->timeline);
	json_key(out, "events");
	out_putc(out, '[');
	profile_for_each_shown(profile, event) {
		out_puts(out, separator);
		json_print_event(out, profile, event);
		separator = ",\n ";
	}
	out_puts(out, "]}\n");
}
