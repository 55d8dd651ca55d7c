// Copies options into plain data. The wasm then reads them through serde-wasm-bindgen, and checks them.
// It cannot be handed the caller's own object: a getter that throws, or a cycle, would stop it in mid-call.

import { invalidOption, SecateurError } from "../error.ts";
import { isObject, isPlain } from "./instances.ts";

/** All that is read of pi's model object. The rest can be large, and `headers` can hold keys. */
const PI_MODEL_KEYS = ["id", "api", "contextWindow", "cost", "promptCache", "compat", "inputLimits"];
/** No option is nested anywhere near this deep, so whatever is must be a cycle. */
const MOST_DEPTH = 32;

type Callback = (...args: unknown[]) => unknown;
/** For each option that is a function, by its whole name: what crosses in its place. `bound` calls it as a method. */
export type StandIns = Record<string, (bound: Callback, given: Callback) => unknown>;

export function plainOptions<T>(options: T, standIns: StandIns = {}): T {
	return reading(() => copy(options, "", 0, standIns)) as T;
}

export function plainModel<T>(model: T): T {
	return reading(() => {
		if (!isObject(model) || !("id" in model)) return copyData(model, "model", 1, {});
		// The host made this object, so what JSON cannot hold is left out rather than refused.
		return JSON.parse(JSON.stringify(Object.fromEntries(PI_MODEL_KEYS.map((key) => [key, model[key]]))));
	});
}

function copy(value: unknown, name: string, depth: number, standIns: StandIns, holder?: object): unknown {
	if (name === "model") return plainModel(value);
	const standIn = Object.hasOwn(standIns, name) ? standIns[name] : undefined;
	if (!standIn || value === null) return copyData(value, name, depth, standIns);
	if (typeof value !== "function") throw invalidOption(`option \`${name}\` must be a function`);
	return standIn(value.bind(holder), value as Callback);
}

function copyData(value: unknown, name: string, depth: number, standIns: StandIns): unknown {
	if (typeof value === "bigint") return String(value);
	if (typeof value === "function" || typeof value === "symbol") {
		throw invalidOption(`${name ? `option \`${name}\`` : "options"} cannot be a ${typeof value}`);
	}
	if (!isObject(value)) return value;
	if (depth > MOST_DEPTH) throw invalidOption(`option \`${name.split(/[.[]/)[0]}\` holds a cycle`);
	if (Array.isArray(value))
		return Array.from(value, (element, index) => copy(element, `${name}[${index}]`, depth + 1, standIns));
	if (typeof value.toJSON === "function") return copyData(value.toJSON(), name, depth + 1, standIns);
	if (value instanceof Map || value instanceof Set) {
		const kind = value instanceof Map ? "a Map: give a plain object" : "a Set: give an array";
		throw invalidOption(`${name ? `option \`${name}\`` : "options"} cannot be ${kind}`);
	}
	const [plain, prefix]: [Record<string, unknown>, string] = [Object.create(null), name && `${name}.`];
	for (const key of keysOf(value, prefix, standIns)) {
		const field = value[key];
		if (field !== undefined) plain[key] = copy(field, prefix + key, depth + 1, standIns, value);
	}
	return plain;
}

/** A class's methods are not among its instance's keys, so those that are options are asked for by name. */
function keysOf(value: object, prefix: string, standIns: StandIns): Iterable<string> {
	const keys: string[] = [];
	for (const key in value) keys.push(key);
	if (isPlain(value)) return keys;
	const names = Object.keys(standIns).filter((name) => name.startsWith(prefix));
	return new Set([...keys, ...names.map((name) => name.slice(prefix.length))]);
}

function reading<T>(read: () => T): T {
	try {
		return read();
	} catch (cause) {
		if (cause instanceof SecateurError) throw cause;
		const reason = cause instanceof Error ? cause.message : "it threw";
		throw new SecateurError("invalid-option", `an option could not be read: ${reason}`, { cause });
	}
}

export function expectString(value: unknown, name: string): asserts value is string {
	if (typeof value !== "string")
		throw invalidOption(`\`${name}\` must be a string, not ${value === null ? "null" : typeof value}`);
}
