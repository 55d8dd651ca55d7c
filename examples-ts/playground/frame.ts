// Shows a report, in a sandbox: it holds text from the sessions.

/** A drag over the frame reaches only the frame, so it tells us, and we then let drags pass through it. */
const REPORT_DRAGS = '<script>ondragenter = () => parent.postMessage({ isDragging: true }, "*")</script>';

export class ReportFrame {
	readonly #holder: HTMLElement;
	#frame: HTMLIFrameElement | undefined;
	/** Where the reader is in the report: the part of its address from the "#" on. */
	#place = "";

	constructor(holder: HTMLElement, onDrag: () => void) {
		this.#holder = holder;
		addEventListener("message", ({ source, data }) => {
			if (!source || source !== this.#frame?.contentWindow) return;
			if (data.isDragging) onDrag();
			if (typeof data.place === "string") this.#place = data.place;
		});
	}

	get isShowing(): boolean {
		return this.#frame !== undefined;
	}

	/**
	 * Each report gets a new frame, which is never hidden. If a sandboxed frame is unhidden and given a document in one
	 * task, Chromium tells the document that its frame is still hidden, and so never lays it out.
	 */
	show(html: string, keepsPlace: boolean): void {
		if (this.#frame) URL.revokeObjectURL(this.#frame.src.replace(/#.*/, ""));
		if (!keepsPlace) this.#place = this.#place.match(/^#preset=\w+/)?.[0] ?? "";
		const url = new URL(URL.createObjectURL(new Blob([html, REPORT_DRAGS], { type: "text/html" })));
		url.hash = this.#place;
		this.#frame = Object.assign(document.createElement("iframe"), { title: "Report", src: url.href });
		this.#frame.sandbox.add("allow-scripts");
		this.#holder.replaceChildren(this.#frame);
	}
}
