// The window that the host keeps a conversation in. The user, or the host itself, can make it smaller than the model's.

import type { Compaction, Host } from "./host.ts";

/** The host has a model write a summary once less than this of the window is free. */
export const RESERVED_TOKENS = 33_000;
/** A percentage is of the window without this part, which is kept for the summary. */
const SUMMARY_TOKENS = 20_000;

/** The host sizes the whole context in order to answer, so its answer is kept. */
export class Window {
	#known: { model: string; tokens: Promise<number> } | undefined;

	/** The user may have changed a setting. */
	forget(): void {
		this.#known = undefined;
	}

	/** While our trigger is set, the host would tell of our threshold and not of the user's. */
	async of(host: Host, { isTriggerSet }: { isTriggerSet: boolean }): Promise<{ id: string; window: number }> {
		const { id, window } = await host.model();
		if (!isTriggerSet && this.#known?.model !== id) this.#known = { model: id, tokens: limitIn(host) };
		return { id, window: Math.min(window, (await this.#known?.tokens) ?? window) };
	}
}

async function limitIn(host: Host): Promise<number> {
	const [compaction, { percent }] = await Promise.all([host.compaction().catch(() => undefined), host.threshold()]);
	return compaction?.isAutoCompactEnabled ? windowFor(compaction, Number.parseFloat(percent ?? "")) : Infinity;
}

/** The host's figure leaves out the percentage, which counts only beside a window that someone has set. */
function windowFor({ rawMaxTokens, autocompactSource }: Compaction, percent: number): number {
	if (!(percent > 0) || autocompactSource === "auto") return rawMaxTokens;
	const threshold = Math.floor(((rawMaxTokens - SUMMARY_TOKENS) * percent) / 100);
	return Math.min(rawMaxTokens, threshold + RESERVED_TOKENS);
}
