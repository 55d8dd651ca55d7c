// Shows a report, in a sandbox: it holds text from the sessions.

import { FRAME_SCRIPT, letDragPass } from "./drops.ts";

export class ReportFrame {
	readonly #holder: HTMLElement;
	#frame: HTMLIFrameElement | undefined;
	#loaded: Promise<unknown> = Promise.resolve();
	/** The reader's choice, as it stands in the report's address. */
	#preset = "";

	constructor(holder: HTMLElement) {
		this.#holder = holder;
		addEventListener("message", ({ source, data }) => {
			if (!source || source !== this.#frame?.contentWindow) return;
			if (data.isDragging) letDragPass();
			if (typeof data.place === "string") this.#preset = data.place.match(/^#preset=\w+/)?.[0] ?? "";
		});
	}

	/**
	 * Other sessions get a new frame, which is never hidden. If a sandboxed frame is unhidden and given a document in one
	 * task, Chromium tells the document that its frame is still hidden, and so never lays it out.
	 */
	show(html: string): void {
		if (this.#frame) URL.revokeObjectURL(this.#frame.src.replace(/#.*/, ""));
		const url = URL.createObjectURL(new Blob([html, FRAME_SCRIPT], { type: "text/html" }));
		const frame = Object.assign(document.createElement("iframe"), { title: "Report", src: url + this.#preset });
		frame.sandbox.add("allow-scripts");
		this.#loaded = new Promise((resolve) => frame.addEventListener("load", resolve));
		this.#frame = frame;
		this.#holder.replaceChildren(frame);
	}

	/** The same sessions with new figures. The report takes them in, so the reader's place and Back stay as they are. */
	update(html: string): void {
		const frame = this.#frame;
		this.#loaded.then(() => frame?.contentWindow?.postMessage({ report: html }, "*"));
	}
}
