// Where the reader is. It lives in the address, after "#", so that Back, a reload and a link all lead there.

import type { Preset } from "../../core/types.ts";
import { PRESETS } from "../figures.ts";

/** Sessions and requests count from 0 here, and from 1 in the address. */
export interface Place {
	/** Undefined for the total. */
	session?: number | undefined;
	preset?: Preset | undefined;
	/** The request in the inspector. */
	request?: number | undefined;
	/** The request whose missed quote is open. */
	miss?: number | undefined;
}

const NUMBERS = ["session", "request", "miss"] as const;

export function readPlace(): Place {
	const fields = new URLSearchParams(location.hash.slice(1));
	const place: Place = { preset: PRESETS.find((preset) => preset === fields.get("preset")) };
	for (const name of NUMBERS) {
		const number = Number(fields.get(name));
		if (Number.isInteger(number) && number > 0) place[name] = number - 1;
	}
	return place;
}

/** A `step` is one that Back undoes. */
export function writePlace(place: Place, as: "step" | "amendment"): void {
	const fields = new URLSearchParams(place.preset ? { preset: place.preset } : {});
	for (const name of NUMBERS) {
		const number = place[name];
		if (number !== undefined) fields.set(name, String(number + 1));
	}
	const url = new URL(location.href);
	url.hash = String(fields);
	try {
		history[as === "step" ? "pushState" : "replaceState"](null, "", url);
	} catch {
		// Some viewers forbid it, and Safari limits how often. The page works without.
	}
	tellHost(url.hash);
}

/** A page that frames the report can open its next one at the same place. */
export function tellHost(hash: string): void {
	if (parent !== window) parent.postMessage({ place: hash }, "*");
}

/** After a reload or Back the browser restores the scrolling. A link that has just been followed has none to restore. */
export function scrollToLinked({ request, miss }: Place): void {
	const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
	if (navigation?.type !== "navigate" || parent !== window) return;
	document.getElementById(request === undefined ? `miss-${miss}` : "inspector")?.scrollIntoView();
}

/** Redraws, and then scrolls so that the section which the reader was looking at has not moved. */
export function keepingScroll(redraw: () => void): void {
	const topOf = (id: string) => document.getElementById(id)?.getBoundingClientRect().top;
	const sections = [...document.querySelectorAll("main section[id]")];
	const anchor = sections.findLast((it) => it.getBoundingClientRect().top < innerHeight / 3);
	const [before, scrolled] = [anchor && topOf(anchor.id), scrollY];
	redraw();
	const after = anchor && topOf(anchor.id);
	if (before === undefined || after === undefined || scrolled === 0) scrollTo(0, scrolled);
	else scrollBy(0, after - before);
}
