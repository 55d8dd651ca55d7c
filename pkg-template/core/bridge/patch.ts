// Applies the wasm's edits to copies of the caller's own objects.

import type { Output, Patch, PatchStep } from "generated:types";
import { SecateurError } from "../error.ts";
import { gettersOf, isLangChainInstance, isObject, isPlain, serialised } from "./instances.ts";

type Key = string | number;
type Container = Record<Key, unknown>;

/** The message that an output stands for. */
export function materialise<M>(output: Output, history: readonly M[]): M {
	if (typeof output === "number") return history[output] as M;
	if ("joined" in output) return patched([joined(output.joined, history)], 0, output.patch);
	if ("patch" in output) return patched(history, output.index, output.patch);
	const like = output.like === undefined ? undefined : history[output.like];
	return (isLangChainInstance(like) ? new like.constructor(output.message) : output.message) as M;
}

/** The blocks of all these messages, with the other fields of the first that has each. */
function joined<M>(outputs: Output[], history: readonly M[]): M {
	const messages = outputs.map((output) => shallowCopy(materialise(output, history)));
	const content = messages.flatMap((message) => message.content);
	return Object.assign({}, ...messages.reverse(), { content });
}

/** An edited copy of the message at `index`. */
export function patched<M>(history: readonly M[], index: number, patch: Patch): M {
	try {
		const copies = new Set<unknown>();
		const message = patch.reduce<unknown>((value, step) => withStep(value, step, 0, copies), history[index]);
		// LangChain serialises a message from the arguments that it was made with.
		if (isLangChainInstance(message)) {
			const { content, additional_kwargs } = message;
			const isEdited = patch.some(({ path }) => path[0] === "additional_kwargs");
			message.lc_kwargs = { ...message.lc_kwargs, content, ...(isEdited && { additional_kwargs }) };
		}
		return message as M;
	} catch (cause) {
		throw new SecateurError("invalid-message", `message ${index} could not be copied`, { cause });
	}
}

/** `copies` are ours to change. One message can take thousands of steps, so nothing is copied twice. */
function withStep(value: unknown, step: PatchStep, depth: number, copies: Set<unknown>): Container {
	const { path } = step;
	const key = path[depth] as Key;
	const copy = copies.has(value) ? (value as Container) : shallowCopy(value);
	copies.add(copy);
	if (depth + 1 < path.length) set(copy, key, withStep(copy[key], step, depth + 1, copies));
	else if (step.op === "set") set(copy, key, step.value);
	else if (step.op === "insert") (copy as unknown as unknown[]).splice(key as number, 0, step.value);
	else if (Array.isArray(copy)) copy.splice(key as number, 1);
	else delete copy[key];
	return copy;
}

/** An assignment could run a setter that writes through to the original. */
function set(target: Container, key: Key, value: unknown): void {
	if (Array.isArray(target) || isPlain(target)) target[key as number] = value;
	else Object.defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true });
}

/** A copy of what would be sent. A `toJSON` could answer from the original, so the copy has none. */
function shallowCopy(original: unknown): Container {
	const value = isObject(original) && !Array.isArray(original) ? serialised(original) : original;
	if (Array.isArray(value)) return value.slice() as unknown as Container;
	if (!isObject(value)) return {};
	if (!isPlain(value) && value === original) return copyOfInstance(value);
	const copy: Container = { ...value };
	if (typeof copy.toJSON === "function") delete copy.toJSON;
	return copy;
}

function copyOfInstance(value: object): Container {
	const copy = Object.create(Object.getPrototypeOf(value));
	// A copy has no private fields, so the class's getters must ask the original.
	for (const [key, { enumerable }] of gettersOf(value)) {
		const get = (): unknown => derived(copy, key) ?? (value as Container)[key];
		Object.defineProperty(copy, key, { get, enumerable: enumerable === true, configurable: true });
	}
	for (const key of Reflect.ownKeys(value)) {
		const field = Object.getOwnPropertyDescriptor(value, key) as PropertyDescriptor;
		Object.defineProperty(copy, key, { ...field, configurable: true, ...("value" in field && { writable: true }) });
	}
	return copy;
}

/** What a class's getter makes of the copy's own fields, if it can do with those. */
function derived(copy: object, key: string): unknown {
	try {
		return Reflect.get(Object.getPrototypeOf(copy), key, copy);
	} catch {
		return undefined;
	}
}
