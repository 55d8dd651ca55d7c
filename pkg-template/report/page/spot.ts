// What the reader is looking at, and has the keyboard on, in a form that outlasts a redraw.

/** An element, and how far down the window it starts. */
interface Landmark {
	id: string;
	top: number;
}

export interface Spot {
	scrollY: number;
	/** The open rows on the screen, then the section at its top. The first that is drawn again keeps its place. */
	landmarks: Landmark[];
	/** The boxes that scroll by themselves. */
	boxes: { selector: string; scrollTop: number }[];
	/** A selector. */
	focus: string | undefined;
}

export function currentSpot(): Spot {
	const all = (selector: string) => [...document.querySelectorAll(selector)];
	const topOf = (element: Element) => element.getBoundingClientRect().top;
	const rows = all(".piece[open], .missed[open]").filter(isOnScreen);
	const section = all("main section[id]").findLast((it) => topOf(it) < innerHeight / 3);
	const landmarks = scrollY > 0 ? [...rows, ...(section ? [section] : [])] : [];
	return {
		scrollY,
		landmarks: landmarks.map((it) => ({ id: it.id, top: topOf(it) })),
		boxes: all("main *")
			.filter(({ scrollTop }) => scrollTop > 0)
			.map((box) => ({ selector: selectorOf(box), scrollTop: box.scrollTop })),
		focus: document.activeElement ? selectorOf(document.activeElement) : undefined,
	};
}

export function returnTo({ scrollY, landmarks, boxes, focus }: Spot): void {
	const landmark = landmarks.find(({ id }) => document.getElementById(id));
	const element = landmark && document.getElementById(landmark.id);
	// A row may now lie far down in a box. One that was scrolled before is set right after this.
	element?.scrollIntoView({ block: "nearest" });
	for (const { selector, scrollTop } of boxes) document.querySelector(selector)?.scrollTo({ top: scrollTop });
	if (landmark && element) scrollBy(0, element.getBoundingClientRect().top - landmark.top);
	else scrollTo(0, scrollY);
	// A framed report must not take the keyboard from the page around it.
	const mayFocus = parent === window || document.hasFocus();
	if (focus && mayFocus) document.querySelector<HTMLElement>(focus)?.focus({ preventScroll: true });
}

function isOnScreen(element: Element): boolean {
	const { top, bottom } = element.getBoundingClientRect();
	return bottom > 0 && top < innerHeight && element.checkVisibility();
}

function selectorOf(element: Element): string {
	const holder = element.parentElement;
	if (element.id) return `#${element.id}`;
	if (!holder) return ":root";
	return `${selectorOf(holder)} > :nth-child(${[...holder.children].indexOf(element) + 1})`;
}
