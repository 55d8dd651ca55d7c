import { tokens } from "../figures.ts";
import { element, key, section } from "./dom.ts";
import type { PageView } from "./view.ts";

const CONTENTS_ROWS = 8;

/** The mean request, by what its tokens are. */
export function contents({ detail: { runs }, preset }: PageView): HTMLElement {
	const [before, after] = [new Map(runs.none.contents), new Map(runs[preset].contents)];
	const all = [...new Set([...before.keys(), ...after.keys()])]
		.map((label) => ({ label, before: before.get(label) ?? 0, after: after.get(label) ?? 0 }))
		.sort((a, b) => Math.max(b.before, b.after) - Math.max(a.before, a.after));
	const rest = all.length > CONTENTS_ROWS ? all.splice(CONTENTS_ROWS - 1) : [];
	const sum = (side: "before" | "after") => rest.reduce((total, it) => total + it[side], 0);
	if (rest.length > 0) all.push({ label: "everything else", before: sum("before"), after: sum("after") });
	const most = Math.max(1, ...all.flatMap((it) => [it.before, it.after]));
	const bar = (value: number, className: string) => {
		const fill = element("i", className);
		fill.style.width = `${(value / most) * 82}%`;
		return element("div", "bar", fill, tokens(value));
	};
	const rows = all.flatMap(({ label, before, after }) => [
		element("span", "", label),
		element("div", "", bar(before, "before"), bar(after, "after")),
	]);
	const entries = key([
		["before", "no pruning"],
		["after", preset],
	]);
	return section("contents", "What fills the mean request, in tokens", entries, element("div", "bars", ...rows));
}
