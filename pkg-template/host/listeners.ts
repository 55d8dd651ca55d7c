import type { PruneReport } from "../core/types.ts";
import type { AdapterOptions } from "./options.ts";

type Callbacks<C> = Pick<AdapterOptions<never, C>, "onReport" | "onUsage" | "onRecall">;

/** Shows a fault that did not stop the request. */
export type Warn = (what: string, error: unknown) => void;

const toConsole: Warn = (what, error) => console.warn(`secateur: ${what}:`, error);

/** The warnings which say that the set-up keeps pruning from working as it should. These are always logged. */
const SET_UP_FAULTS: Record<string, string> = {
	"cache-unmarked": "the prompt may not be cached",
	"sliding-window": "the history's start slides",
	"provider-holds-history": "pruning is off",
	"callback-failed": "a function in the options was skipped",
};

/** Any other warning is logged under its code. */
const OTHER_FAULTS: Record<string, string> = {
	"prune-failed": "pruning failed",
	"user-words-dropped": "some of your words are out of view",
};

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
		for (const { code, message } of report.warnings) {
			// The others are logged only where nobody reads the reports.
			const fault = SET_UP_FAULTS[code] ?? (this.#callbacks.onReport ? undefined : (OTHER_FAULTS[code] ?? code));
			if (fault) this.log(fault, message);
		}
		this.tell("onReport", report, context);
	}

	/** For a host whose user should hear of these even where `onReport` does. */
	logWarnings({ warnings }: PruneReport, codes: string[]): void {
		for (const { code, message } of warnings) if (codes.includes(code)) this.log(OTHER_FAULTS[code] ?? code, message);
	}

	tell<Name extends keyof Callbacks<C>>(name: Name, ...event: Parameters<NonNullable<Callbacks<C>[Name]>>): void {
		const callback = this.#callbacks[name] as ((...event: unknown[]) => unknown) | undefined;
		// The promise catches a throw and a rejection alike.
		new Promise((resolve) => resolve(callback?.(...event))).catch((error) => this.log(`\`${name}\` failed`, error));
	}

	/** Logs what `work` throws. */
	attempt<T>(what: string, work: () => T): T | undefined {
		try {
			return work();
		} catch (error) {
			return void this.log(`${what} failed`, error);
		}
	}

	/** Once for each kind: the same fault would come back on every request. */
	log(what: string, error: unknown): void {
		if (!this.#logged.has(what)) this.#warn(what, error);
		this.#logged.add(what);
	}
}
