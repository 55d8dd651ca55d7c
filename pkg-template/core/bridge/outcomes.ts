// The tools' `outcome` functions. The wasm asks for a result's line when it first reads that result, and remembers it.

import type { PruneOptions, ToolPolicy, ToolResult } from "../types.ts";
import { BadAnswer, type OnFault, shown } from "./faults.ts";
import { isObject } from "./instances.ts";
import type { StandIns } from "./options.ts";

type Outcome = NonNullable<ToolPolicy["outcome"]>;

/** An id crosses in a function's place. What the wasm remembers holds only while the id stays the same. */
const ids = new WeakMap<Outcome, number>();
let lastId = 0;

/** Those of one call. */
export class Outcomes {
	readonly #byTool = new Map<string, Outcome>();
	readonly #onFault: OnFault;

	constructor(onFault: OnFault) {
		this.#onFault = onFault;
	}

	get isEmpty(): boolean {
		return this.#byTool.size === 0;
	}

	/** What crosses in place of the functions in `tools`. Each is known here once its stand-in has been called. */
	standIns(tools: PruneOptions["tools"]): StandIns {
		const standIns: StandIns = {};
		for (const tool in isObject(tools) ? tools : {}) {
			standIns[`tools.${tool}.outcome`] = (_, outcome) => this.#add(tool, outcome as Outcome);
		}
		return standIns;
	}

	/** It runs inside the wasm, so it never throws. A function that fails gives no line. */
	readonly ask = (tool: string, json: string, text: string, isError: boolean, index: number): string | undefined => {
		const outcome = this.#byTool.get(tool);
		try {
			const line: unknown = outcome?.({ args: argumentsIn(json), text, isError });
			if (typeof line === "string" || line === undefined || line === null) return line ?? undefined;
			throw new BadAnswer(`gave ${shown(line)}: it must give a string or undefined`);
		} catch (cause) {
			// The next call must meet the same fault, and not the answer that was remembered in its place.
			if (outcome) ids.delete(outcome);
			this.#onFault(`tools.${tool}.outcome`, index, cause);
			return undefined;
		}
	};

	#add(tool: string, outcome: Outcome): number {
		if (!ids.has(outcome)) ids.set(outcome, ++lastId % 2 ** 32);
		this.#byTool.set(tool, outcome);
		return ids.get(outcome) ?? 0;
	}
}

function argumentsIn(json: string): ToolResult["args"] {
	const args: unknown = JSON.parse(json);
	return isObject(args) && !Array.isArray(args) ? args : { input: args };
}
