// Copies options into plain data. The wasm then reads them through serde-wasm-bindgen, and checks them.
// It cannot be handed the caller's own object: a getter that throws, or a cycle, would stop it in mid-call.

import { SecateurError } from "../error.ts";

/** All that is read of pi's model object. The rest can be large, and `headers` can hold keys. */
const PI_MODEL_KEYS = ["id", "api", "contextWindow", "cost", "promptCache", "compat", "inputLimits"];
/** No option is nested anywhere near this deep, so whatever is must be a cycle. */
const MOST_DEPTH = 32;

/** For each option that is a function: what crosses in its place. */
export type StandIns = Record<string, () => unknown>;

export function plainOptions<T>(options: T, standIns: StandIns = {}): T {
	return reading(() => {
		if (!isObject(options) || Array.isArray(options)) return copy(options, "", 0);
		const plain: Record<string, unknown> = Object.create(null);
		for (const name in options) {
			const value = options[name];
			const standIn = Object.hasOwn(standIns, name) ? standIns[name] : undefined;
			if (value === undefined) continue;
			if (standIn && value !== null) {
				if (typeof value !== "function") throw invalid(`option \`${name}\` must be a function`);
				plain[name] = standIn();
			} else {
				plain[name] = name === "model" ? plainModel(value) : copy(value, name, 1);
			}
		}
		return plain;
	}) as T;
}

export function plainModel<T>(model: T): T {
	return reading(() => {
		if (!isObject(model) || !("id" in model)) return copy(model, "model", 1);
		// The host made this object, so what JSON cannot hold is left out rather than refused.
		return JSON.parse(JSON.stringify(Object.fromEntries(PI_MODEL_KEYS.map((key) => [key, model[key]]))));
	});
}

function copy(value: unknown, name: string, depth: number): unknown {
	if (typeof value === "bigint") return String(value);
	if (typeof value === "function" || typeof value === "symbol") {
		throw invalid(`${name ? `option \`${name}\`` : "options"} cannot be a ${typeof value}`);
	}
	if (!isObject(value)) return value;
	if (depth > MOST_DEPTH) throw invalid(`option \`${name.split(/[.[]/)[0]}\` holds a cycle`);
	if (Array.isArray(value)) return Array.from(value, (element, index) => copy(element, `${name}[${index}]`, depth + 1));
	if (typeof value.toJSON === "function") return copy(value.toJSON(), name, depth + 1);
	const plain: Record<string, unknown> = Object.create(null);
	for (const key in value) {
		const field = value[key];
		if (field !== undefined) plain[key] = copy(field, `${name}.${key}`, depth + 1);
	}
	return plain;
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
		throw invalid(`\`${name}\` must be a string, not ${value === null ? "null" : typeof value}`);
}

const invalid = (message: string): SecateurError => new SecateurError("invalid-option", message);

const isObject = (value: unknown): value is Record<string, unknown> => typeof value === "object" && value !== null;
