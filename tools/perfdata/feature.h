/* SPDX-License-Identifier: GPL-2.0-only */
/* perf's feature sections, which describe the machine and the events. */
#ifndef SOFTPMI_PERFDATA_FEATURE_H
#define SOFTPMI_PERFDATA_FEATURE_H

#include "perfdata/meta.h"

struct perfdata_feature_source {
	const struct perfdata_events *events;
	const struct perfdata_env *env;
	struct wire_buf tracing;
	int zstd_level;
	u32 zstd_ratio;
};

/* Append a feature's contents. False if there is nothing to say. */
bool perfdata_feature_put(struct wire_buf *buf, u32 feature,
			  const struct perfdata_feature_source *source);

/* Append a build id record of @type for each binary. */
void perfdata_feature_put_build_ids(struct wire_buf *buf, u32 type,
				    const struct perfdata_env *env);

/* Whether perfdata_feature_parse() takes anything from this feature. */
bool perfdata_feature_wanted(u64 feature);

/* Sets wire->bad if the contents are garbled. */
void perfdata_feature_parse(struct perfdata_meta *meta, u64 feature,
			    struct wire *wire);

/* The body of one build id record. */
void perfdata_feature_parse_build_id(struct perfdata_meta *meta, u16 misc,
				     struct wire *body);

#endif /* SOFTPMI_PERFDATA_FEATURE_H */
