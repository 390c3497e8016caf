// SPDX-License-Identifier: GPL-2.0-only
// Draws the page that html.c writes. Names go in through textContent only.
"use strict";

const ROW_HEIGHT = 18;
const MAX_TABLE_ROWS = 200;
const MAX_LANES = 32;
const KEY_TITLES = {
	comm: "Command", pid: "Pid", tid: "Tid", cpu: "CPU",
	dso: "Binary", srcline: "Line", symbol: "Symbol",
};

const $ = id => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const events = data.report.events;
const view = { event: null, root: null, focus: null, order: "share" };
const nodeOf = new WeakMap();

// The same characters that a terminal gets as escapes.
function visible(text) {
	return String(text).replace(/[\0-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g,
		c => "\\u" + c.charCodeAt(0).toString(16).padStart(4, "0"));
}

function add(parent, tag, className = "", text = "") {
	const element = parent.appendChild(document.createElement(tag));

	element.className = className;
	element.textContent = visible(text);
	return element;
}

function place(element, left, width, row = null) {
	element.style.left = 100 * left + "%";
	element.style.width = 100 * width + "%";
	if (row !== null)
		element.style.top = row * ROW_HEIGHT + "px";
	return element;
}

function brief(value) {
	const prefixes = ["p", "n", "\u00b5", "m", "", "k", "M", "G", "T", "P", "E"];
	const rounded = Number(value.toPrecision(3));
	const power = rounded ? Math.min(Math.max(Math.floor(Math.log10(rounded) / 3), -4), 6) : 0;

	return Number((rounded / 1000 ** power).toPrecision(3)) + prefixes[power + 4];
}

const percent = share => (100 * share).toFixed(2) + "%";
const seconds = time => Number(time.toPrecision(6)) + " s";
const scaled = weight => weight * (view.event.scale ?? 1);
const withUnit = value => view.event.unit === "s" ? brief(value).replace(/[^\d.]?$/, " $&s") :
	`${brief(value)} ${view.event.unit ?? "events"}`;
const amount = weight => withUnit(scaled(weight));
const basename = path => path.slice(path.lastIndexOf("/") + 1);

// Text in the search box is a regular expression if it is between slashes.
function matcher() {
	const text = $("search").value;

	try {
		const pattern = /^\/.+\/$/.test(text) && new RegExp(text.slice(1, -1));

		if (pattern)
			return name => pattern.test(name);
	} catch {
		// It may be half typed.
	}
	return text ? name => name.toLowerCase().includes(text.toLowerCase()) : null;
}

function newNode(parent, site) {
	const node = { parent, site, self: 0, total: 0, children: new Map() };

	parent?.children.set(site, node);
	return node;
}

// Each event's tree. A site is [name, binary, kind].
function buildTrees() {
	const nodes = [];

	for (const event of events) {
		event.tree = newNode(null, ["all", "", "other"]);
		event.tree.total = event.weight;
	}
	for (const [parent, site, self, total] of data.nodes) {
		const above = parent < 0 ? events[-1 - parent].tree : nodes[parent];

		nodes.push(Object.assign(newNode(above, data.sites[site]), { self, total }));
	}
}

// Visits nodes without recursion, and goes below those for which visit is true.
function walk(root, visit) {
	for (const todo = [root]; todo.length;) {
		const node = todo.pop();

		if (visit(node))
			node.children.forEach(child => todo.push(child));
	}
}

function invert(tree) {
	const root = Object.assign(newNode(null, tree.site), { total: tree.total });

	walk(tree, leaf => {
		for (let from = leaf, to = root; leaf.self && from.parent; from = from.parent) {
			to = to.children.get(from.site) ?? newNode(to, from.site);
			to.total += leaf.self;
			if (from === leaf)
				to.self += leaf.self;
		}
		return true;
	});
	return root;
}

// Warm for user code and blue for the kernel, and always the same for one name.
function colour([name, , kind]) {
	let hash = 0;

	for (let i = 0; i < name.length; i++)
		hash = (hash * 31 + name.charCodeAt(i)) % 9973;
	if (kind === "other")
		return "hsl(210 12% 82%)";
	return `hsl(${(kind === "kernel" ? 192 : 16) + hash % 30} 80% ${70 + hash % 11}%)`;
}

function describe(node) {
	const [name, binary, kind] = node.site;
	const whole = view.event.weight || 1;

	return visible(`${percent(node.total / whole)} (${amount(node.total)})` +
		(node.self ? `, self ${percent(node.self / whole)}` : "") + `: ${name}` +
		(kind === "inlined" ? ", inlined" : "") + (binary ? ` in ${binary}` : ""));
}

function drawFlame() {
	const flame = $("flame"), pixels = flame.clientWidth, matches = matcher();
	const whole = view.focus.total || 1, outer = [];
	let rows = 0;

	function draw(node, left, width, row) {
		const box = add(flame, "div", "box frame " + node.site[2],
				width * pixels > 24 ? node.site[0] : "");

		if (node.parent && width * pixels > 7 * node.site[0].length + 60)
			box.dataset.share = (100 * node.total / view.event.weight).toFixed(1) + "%";
		place(box, left, width, row).style.background = colour(node.site);
		box.classList.toggle("match", Boolean(node.parent && matches?.(node.site[0])));
		nodeOf.set(box, node);
		rows = Math.max(rows, row + 1);
		return box;
	}

	flame.replaceChildren();
	for (let node = view.focus.parent; node; node = node.parent)
		outer.unshift(node);
	outer.forEach((node, row) => draw(node, 0, 1, row).classList.add("outer"));
	for (const todo = [[view.focus, 0, outer.length]]; todo.length;) {
		let [node, left, row] = todo.pop();

		draw(node, left, node.total / whole, row);
		for (const child of [...node.children.values()].sort((a, b) => b.total - a.total)) {
			if (child.total / whole * pixels < 1.5)
				break;
			todo.push([child, left, row + 1]);
			left += child.total / whole;
		}
	}
	flame.style.height = rows * ROW_HEIGHT + "px";
	$("reset").disabled = view.focus === view.root;
}

// A stack counts once, however many of its frames match.
function drawMatched() {
	const matches = matcher();
	let weight = 0;

	walk(view.event.tree, node => {
		const found = node.parent && matches?.(node.site[0]);

		weight += found ? node.total : 0;
		return matches && !found;
	});
	$("matched").textContent = !matches ? "" :
		`Matched ${data.least_share ? "at least " : ""}${percent(weight / (view.event.weight || 1))}`;
}

function drawAxis(start, length) {
	const rough = length / Math.max($("axis").clientWidth / 110, 1);
	const decade = 10 ** Math.floor(Math.log10(rough));
	const step = decade * [1, 2, 5, 10].find(factor => factor * decade >= rough);
	const first = Math.ceil(start / step);

	for (let i = 0; i < 100 && (first + i) * step - start < length * 0.96; i++) {
		const time = (first + i) * step;

		place(add($("axis"), "div", "tick", seconds(time)), (time - start) / length, step / length);
	}
}

// Each thread has a title, a lane for each depth of its spans, and one for marks.
function drawMarks(start, length) {
	const laneOf = mark => mark.tid * 1e5 + (mark.depth ?? 99998) + 1;
	const marks = data.report.marks;
	const lanes = [...new Set(marks.flatMap(mark => [mark.tid * 1e5, laneOf(mark)]))].sort((a, b) => a - b);
	const rows = new Map(lanes.slice(0, MAX_LANES).map((lane, row) => [lane, row]));
	const next = new Map(), pixels = $("lanes").clientWidth;

	for (const [lane, row] of rows)
		if (lane % 1e5 === 0)
			place(add($("lanes"), "div", "lane", `thread ${lane / 1e5}`), 0, 1, row);
	for (const mark of [...marks].reverse()) {
		const row = rows.get(laneOf(mark)), span = "duration" in mark;
		const left = Math.min(Math.max((mark.time - start) / length, 0), 0.998);
		const right = span ? (mark.time + mark.duration - start) / length : next.get(row) ?? 1;

		if (row === undefined)
			continue;
		const box = add($("lanes"), "div", span ? "box span" : "box mark",
				!span || (right - left) * pixels > 24 ? mark.name : "");

		place(box, left, Math.max(Math.min(right, 1) - left, 0.002), row);
		// The last mark of a lane has its name on the side where there is room.
		if (!span && left > 0.9 && !next.has(row) && !marks.some(other =>
			other !== mark && laneOf(other) === laneOf(mark) && other.time > start + 0.8 * length))
			place(box, left - 0.1, 0.102).classList.add("last");
		box.title = visible(`${mark.name}: thread ${mark.tid}, at ${seconds(mark.time)}` +
			(span ? ` for ${seconds(mark.duration)}` : ""));
		next.set(row, left);
	}
	$("lanes").style.height = rows.size * ROW_HEIGHT + "px";
	return lanes.slice(MAX_LANES).filter(lane => lane % 1e5).length;
}

function drawTimeline() {
	const points = view.event.timeline;

	for (const id of ["chart", "axis", "lanes"])
		$(id).replaceChildren();
	$("timeline").hidden = !points.length;
	if (!points.length)
		return;
	const start = points[0].time, length = points.at(-1).time + points.at(-1).duration - start;
	const peak = points.reduce((most, point) => Math.max(most, point.rate), 0);

	$("chart").classList.toggle("roomy", $("chart").clientWidth > 6 * points.length);
	for (const point of points) {
		const bar = add($("chart"), "div", "rate");
		const busy = 100 - 100 * (point.idle ?? 0) / (point.weight || 1);

		place(bar, (point.time - start) / length, point.duration / length);
		bar.style.height = 100 * point.rate / (peak || 1) + "%";
		bar.style.background = `linear-gradient(to top, var(--bar) ${busy}%, var(--idle) 0)`;
		bar.title = visible(`${seconds(point.time)}: ${withUnit(point.rate)}/s`);
	}
	drawAxis(start, length);
	const lost = drawMarks(start, length);

	$("peak").textContent = visible(`peak ${withUnit(peak)}/s, in intervals of ` +
		seconds(points[0].duration) + (view.event.shared ? "; idle is grey" : "") +
		(lost > 0 ? `; ${lost} more lanes of marks are not drawn` : ""));
}

// Each column is [title, text of a row, field to order by if it is a figure].
function tableColumns(rows) {
	const range = row => (100 * row.share_low).toFixed(2) + "\u2013" + (100 * row.share_high).toFixed(2);
	const columns = [["Self", row => percent(row.share), "share"], ["95% range", range, ""]];
	const ratio = ["ipc", "mpki", "pki", "ratio"].find(key => key in view.event);
	const chains = rows.some(row => row.total_weight > row.weight);

	columns.push(view.event.unit === "s" ? ["Time", row => amount(row.weight), ""] :
		     [view.event.unit ?? "Weight", row => brief(scaled(row.weight)), ""],
		     ["Samples", row => row.samples.toLocaleString("en"), "samples"]);
	if (chains)
		columns.push(["Total", row => percent(row.total_share), "total_share"]);
	if (ratio)
		columns.push([(chains ? "Total " : "") + (ratio === "ratio" ? "Ratio" : ratio.toUpperCase()),
			      row => row[ratio] === null || row.total_samples < 5 ? "-" : row[ratio].toFixed(2), ""]);
	for (const [key, title] of Object.entries(KEY_TITLES))
		if (rows.length && key in rows[0])
			columns.push([title, row => key === "dso" || key === "srcline" ? basename(row[key]) : row[key]]);
	return columns;
}

function drawTable() {
	const matches = matcher(), columns = tableColumns(view.event.rows);
	const nameOf = row => String(row.symbol ?? columns.at(-1)[1](row));
	const rows = view.event.rows.filter(row => !matches || matches(nameOf(row)))
		.sort((a, b) => b[view.order] - a[view.order]);

	$("titles").replaceChildren();
	$("rows").replaceChildren();
	const titles = add($("titles"), "tr");

	for (const [title, , order] of columns) {
		const cell = add(titles, "th", order === undefined ? "" : "number", order ? "" : title);

		if (order === view.order)
			cell.setAttribute("aria-sort", "descending");
		if (order)
			add(cell, "button", "", title).onclick = () => {
				view.order = order;
				drawTable();
			};
	}
	for (const row of rows.slice(0, MAX_TABLE_ROWS)) {
		const line = add($("rows"), "tr");

		for (const [, text, order] of columns)
			add(line, "td", order === undefined ? "" : "number", text(row));
		line.style.setProperty("--part", percent(view.order === "total_share" ? row.total_share : row.share));
		line.title = visible(nameOf(row));
		line.onclick = () => {
			$("search").value = nameOf(row);
			search();
			$("flame").scrollIntoView({ block: "nearest" });
		};
	}
	$("more").textContent = rows.length > MAX_TABLE_ROWS ?
		`${rows.length - MAX_TABLE_ROWS} lighter rows are not shown; a search finds them.` : "";
}

function drawSummary() {
	const event = view.event, report = data.report;
	const notes = [
		event.shared && `This is a shared counter: ${data.shared_caveat}.`,
		event.time_profile_warning && `This is likely to be only the time profile: ${event.time_profile_warning}.`,
		data.partial && "This is a chosen part of the recording.",
		report.damaged && "The recording was cut, garbled or unfinished.",
		report.lost && `${report.lost} records were lost; the shares are of those that remain.`,
		event.throttled && `Sampling was throttled ${event.throttled} times.`,
		report.marks_left_out && `The last ${report.marks_left_out} marks and spans are left out.`,
	];

	$("summary").textContent = visible(`${event.name}: ${amount(event.weight)} in ` +
		`${event.samples.toLocaleString("en")} samples` +
		(event.count ? `, ${(100 * event.weight / event.count).toFixed(1)}% of the counter's total` : "") +
		(event.route === "unknown" ? "" : `, ${event.route} route`));
	$("notes").replaceChildren();
	for (const note of notes.filter(Boolean))
		add($("notes"), "p", "", note);
}

function drawLegend() {
	const kinds = ["user", "inlined", "kernel"].filter(kind => data.sites.some(site => site[2] === kind));

	for (const kind of kinds.length > 1 ? kinds : [])
		add($("legend"), "span", kind, kind).style.background = colour([kind, "", kind]);
}

function zoom(node) {
	view.focus = node;
	drawFlame();
}

function search() {
	drawFlame();
	drawMatched();
	drawTable();
}

function choose() {
	const event = view.event = events[$("event").selectedIndex];

	view.root = view.focus = $("invert").checked ? event.inverted ??= invert(event.tree) : event.tree;
	$("status").textContent = "Point at a frame for its figures.";
	$("flame-help").textContent = ($("invert").checked ? "callers" : "callees") +
		" are below; click to zoom" +
		(data.least_share ? `; stacks under ${percent(data.least_share)} are left out` : "");
	drawSummary();
	drawTimeline();
	search();
}

function start() {
	const command = data.argv.map((word, i) => i ? word : basename(word)).join(" ");
	const machine = [data.host, data.arch, data.release].filter(Boolean).join(" ");

	document.title = visible(command || "softpmi");
	$("origin").textContent = $("origin").title = visible([machine, command].filter(Boolean).join(": "));
	if (!events.length) {
		$("summary").textContent = "The recording has no events.";
		return;
	}
	for (const event of events.filter((_, i) => data.clocks[i])) {
		Object.assign(event, { unit: "s", scale: 1e-9 });
		event.timeline.forEach(point => point.rate *= event.scale);
	}
	buildTrees();
	drawLegend();
	for (const event of events)
		add($("event"), "option", "", event.name);
	$("event").selectedIndex = Math.max(events.findIndex(event => event.samples), 0);
	$("event").onchange = $("invert").onchange = choose;
	$("search").oninput = search;
	$("reset").onclick = () => zoom(view.root);
	$("flame").onclick = ({ target }) => nodeOf.has(target) && zoom(nodeOf.get(target));
	$("flame").onmouseover = ({ target }) => {
		if (nodeOf.has(target))
			$("status").textContent = target.title = describe(nodeOf.get(target));
	};
	window.onkeydown = ({ key }) => key === "Escape" && zoom(view.root);
	window.onresize = () => {
		drawTimeline();
		drawFlame();
	};
	choose();
}

start();
