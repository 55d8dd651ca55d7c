import type { Detail } from "generated:types";
import type { Preset } from "../../core/types.ts";
import type { Place } from "./place.ts";
import type { Zoom } from "./zoom.ts";

/** One session under one preset, and how its sections lead to each other. */
export interface PageView {
	detail: Detail;
	preset: Preset;
	place: Place;
	zoom: Zoom;
	/** Records a move that the section has already drawn. */
	remember(change: Place): void;
	showRequest(request: number): void;
	showMiss(request: number): void;
	/** Aborted when the page is redrawn. */
	signal: AbortSignal;
}
