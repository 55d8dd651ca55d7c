import type { PruneReport } from "../core/types.ts";
import type { RecallEvent, UsageEvent } from "./events.ts";
import type { AdapterOptions } from "./options.ts";

type Callbacks<C> = Pick<AdapterOptions<never, C>, "onReport" | "onUsage" | "onRecall">;

/** Shows a fault that did not stop the request. */
export type Warn = (what: string, error: unknown) => void;

const toConsole: Warn = (what, error) => console.warn(`secateur: ${what}:`, error);

/** The user's callbacks, and the console. Nothing that a callback does reaches the host. */
export class Listeners<C> {
	readonly #callbacks: Callbacks<C>;
	readonly #warn: Warn;
	readonly #logged = new Set<string>();

	constructor({ onReport, onUsage, onRecall }: Callbacks<C>, warn = toConsole) {
		this.#warn = warn;
		this.#callbacks = { onReport, onUsage, onRecall };
	}

	report(report: PruneReport, context: C): void {
		const { onReport } = this.#callbacks;
		if (onReport) {
			this.#call("onReport", () => onReport(report, context));
			return;
		}
		for (const { code, message } of report.warnings) {
			if (code === "prune-failed") this.log("pruning failed", message);
			if (code === "cache-unmarked") this.log("the prompt may not be cached", message);
		}
	}

	/** The event is worked out only if somebody listens. */
	usage(event: () => UsageEvent<C>): void {
		const { onUsage } = this.#callbacks;
		if (onUsage) this.#call("onUsage", () => onUsage(event()));
	}

	recall(event: RecallEvent<C>): void {
		const { onRecall } = this.#callbacks;
		if (onRecall) this.#call("onRecall", () => onRecall(event));
	}

	/** Once for each kind: the same fault would come back on every request. */
	log(what: string, error: unknown): void {
		if (!this.#logged.has(what)) this.#warn(what, error);
		this.#logged.add(what);
	}

	#call(name: string, callback: () => unknown): void {
		// The promise catches a throw and a rejection alike.
		new Promise((resolve) => resolve(callback())).catch((error) => this.log(`\`${name}\` failed`, error));
	}
}
