// Where the reader is. It lives in the address, after "#", so that Back, a reload and a link all lead there.

import type { Preset } from "../../core/types.ts";
import { PRESETS } from "../figures.ts";
import { currentSpot, type Spot } from "./spot.ts";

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

/** Every field is set, if only to `undefined`. */
export function readPlace(): Place {
	const fields = new URLSearchParams(location.hash.slice(1));
	const place: Place = { preset: PRESETS.find((preset) => preset === fields.get("preset")) };
	for (const name of NUMBERS) {
		const number = Number(fields.get(name));
		place[name] = Number.isInteger(number) && number > 0 ? number - 1 : undefined;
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
		if (as === "step") history.replaceState(currentSpot(), "");
		history[as === "step" ? "pushState" : "replaceState"](null, "", url);
	} catch {
		// Some viewers forbid it, and Safari limits how often. The page works without.
	}
	tellHost(url.hash);
}

/** After Back: where the reader stood when they took the step. It is given once, since they move on from there. */
export function takeSpot(): Spot | undefined {
	const spot: Spot | null = history.state;
	if (spot) history.replaceState(null, "");
	return spot ?? undefined;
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
