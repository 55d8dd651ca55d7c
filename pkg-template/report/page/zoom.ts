export type RequestRange = [first: number, last: number];

/** The requests that a session's charts show, counted from 1. It fires "change". */
export class Zoom extends EventTarget {
	/** Undefined while they show all. */
	range: RequestRange | undefined;

	show(range: RequestRange | undefined): void {
		this.range = range;
		this.dispatchEvent(new Event("change"));
	}
}
