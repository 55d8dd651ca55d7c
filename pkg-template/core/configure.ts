import { plainOptions } from "./bridge/options.ts";
import { boundMemory } from "./engine.ts";
import { invalidOption } from "./error.ts";

/** What holds for the whole process, adapters included. */
export interface ConfigureOptions {
	/**
	 * The most memory that Secateur keeps between calls, in bytes. By default 84 MiB, which holds about a hundred
	 * conversations of 2 MB. With 0 it remembers nothing, and a change forgets what it remembered. It changes the speed
	 * of a call, and never its result.
	 */
	cacheBytes?: number | undefined;
}

/**
 * Sets what holds for the whole process. An option that is left out goes back to its default. With `secateur/slim` it
 * can be called before `init`.
 */
export function configure(options?: ConfigureOptions): void {
	const plain: unknown = plainOptions(options) ?? {};
	if (typeof plain !== "object" || Array.isArray(plain))
		throw invalidOption(`options must be an object, not ${named(plain)}`);
	const { cacheBytes, ...others } = plain as Record<string, unknown>;
	const [unknown] = Object.keys(others);
	if (unknown !== undefined) throw invalidOption(`unknown option \`${unknown}\`; expected \`cacheBytes\``);
	if (cacheBytes === undefined || cacheBytes === null) boundMemory(undefined);
	else if (typeof cacheBytes === "number" && cacheBytes >= 0) boundMemory(cacheBytes);
	else throw invalidOption(`option \`cacheBytes\` must be a number of bytes from 0, not ${named(cacheBytes)}`);
}

function named(value: unknown): string {
	if (typeof value === "object") return Array.isArray(value) ? "an array" : "an object";
	return typeof value === "string" ? JSON.stringify(value.slice(0, 60)) : String(value);
}
