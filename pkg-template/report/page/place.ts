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

/** Every entry of the history that the page has stood on has one. A link that has just been followed has none. */
interface Visit {
	spot?: Spot;
}

const NUMBERS = ["session", "request", "miss"] as const;

/** Every field is set, if only to `undefined`. */
function readPlace(): Place {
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
		if (as === "step") history.replaceState({ spot: currentSpot() } satisfies Visit, "");
		history[as === "step" ? "pushState" : "replaceState"]({} satisfies Visit, "", url);
	} catch {
		// Some viewers forbid it, and Safari limits how often. The page works without.
	}
	tellHost(url.hash);
}

/**
 * Where the address has led, and after Back where the reader stood. The spot is given once, since they move on from it.
 * Choosing a preset is no step, so Back and Forward keep `chosen`. Only a link can name another.
 */
export function arrive(chosen?: Preset): { place: Place; spot: Spot | undefined } {
	const visit: Visit | null = history.state;
	const place = readPlace();
	place.preset = visit ? (chosen ?? place.preset) : (place.preset ?? chosen);
	writePlace(place, "amendment");
	return { place, spot: visit?.spot };
}

/** A page that frames the report can open its next one at the same place. */
function tellHost(hash: string): void {
	if (parent !== window) parent.postMessage({ place: hash }, "*");
}

/** After a reload or Back the browser restores the scrolling. A link that has just been followed has none to restore. */
export function scrollToLinked({ request, miss }: Place): void {
	const [navigation] = performance.getEntriesByType("navigation") as PerformanceNavigationTiming[];
	if (navigation?.type !== "navigate" || parent !== window) return;
	document.getElementById(request === undefined ? `miss-${miss}` : "inspector")?.scrollIntoView();
}
