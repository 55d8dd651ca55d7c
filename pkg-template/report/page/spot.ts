// What the reader is looking at, and has the keyboard on, in a form that outlasts a redraw.

export interface Spot {
	scrollY: number;
	/** The section at the top of the window, and how far down it starts. What is above it may change in height. */
	section: { id: string; top: number } | undefined;
	/** A selector. */
	focus: string | undefined;
}

export function currentSpot(): Spot {
	const section = [...document.querySelectorAll("main section[id]")]
		.map((it) => ({ id: it.id, top: it.getBoundingClientRect().top }))
		.findLast(({ top }) => scrollY > 0 && top < innerHeight / 3);
	return { scrollY, section, focus: document.activeElement ? selectorOf(document.activeElement) : undefined };
}

export function returnTo({ scrollY, section, focus }: Spot): void {
	const top = section && document.getElementById(section.id)?.getBoundingClientRect().top;
	if (section && top !== undefined) scrollBy(0, top - section.top);
	else scrollTo(0, scrollY);
	// A framed report must not take the keyboard from the page around it.
	const mayFocus = parent === window || document.hasFocus();
	if (focus && mayFocus) document.querySelector<HTMLElement>(focus)?.focus({ preventScroll: true });
}

function selectorOf(element: Element): string {
	const holder = element.parentElement;
	if (element.id) return `#${element.id}`;
	if (!holder) return ":root";
	return `${selectorOf(holder)} > :nth-child(${[...holder.children].indexOf(element) + 1})`;
}
