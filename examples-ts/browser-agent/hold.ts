// Whether a reader is using a list, so that it must hold still.
import { isAtEnd, scrollToEnd } from "./dom.ts";

export class Hold {
	readonly #list: HTMLElement;
	/** The rows that the reader has clicked. One that the page opened by itself holds nothing. */
	readonly #clicked = new Set<HTMLDetailsElement>();
	/** Where the list last stood at its end. Rows that are added below do not make it scrolled back. */
	#endTop = 0;

	/** `onChange` is called whenever the reader may have let go. */
	constructor(list: HTMLElement, onChange: () => void) {
		this.#list = list;
		list.addEventListener("click", ({ target }) => {
			const row = target instanceof Element && target.closest("details");
			if (row) this.#clicked.add(row);
		});
		// The focus is nowhere while it passes from row to row, so the list is looked at once the event is over.
		for (const type of ["mouseleave", "focusout", "toggle", "scroll"]) {
			list.addEventListener(type, () => requestAnimationFrame(onChange), { capture: true });
		}
	}

	isHeld(): boolean {
		const list = this.#list;
		if (isAtEnd(list)) this.#endTop = list.scrollTop;
		const isScrolledBack = list.scrollTop < this.#endTop;
		const isReading = [...this.#clicked].some((row) => row.open);
		return isScrolledBack || isReading || list.matches(":hover, :active, :has(:focus-visible)");
	}

	/** Goes to the list's end, and forgets what was being read. */
	release(): void {
		this.#clicked.clear();
		scrollToEnd(this.#list);
		this.#endTop = this.#list.scrollTop;
	}
}
