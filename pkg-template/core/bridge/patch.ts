// Applies the wasm's edits to copies of the caller's own objects.

import type { MessagePatch, Output, Patch, PatchStep } from "generated:types";
import { SecateurError } from "../error.ts";

type Key = string | number;
type Container = Record<Key, unknown>;

/** The message that an output stands for. */
export function materialise<M>(output: Output, history: readonly M[]): M {
	if (typeof output === "number") return history[output] as M;
	if ("patch" in output) return patched(history, output.index, output.patch);
	const like = output.like === undefined ? undefined : history[output.like];
	return (isLangChainInstance(like) ? new like.constructor(output.message) : output.message) as M;
}

/** A copy of the array, with edited copies of the messages that the patches are for. */
export function withPatches<M>(messages: readonly M[], patches: MessagePatch[]): M[] {
	const copy = messages.slice();
	for (const { index, patch } of patches) copy[index] = patched(copy, index, patch);
	return copy;
}

function patched<M>(history: readonly M[], index: number, patch: Patch): M {
	try {
		const message = patch.reduce<unknown>((value, step) => withStep(value, step, 0), history[index]);
		// LangChain serialises a message from the arguments that it was made with.
		if (isLangChainInstance(message)) message.lc_kwargs = { ...message.lc_kwargs, content: message.content };
		return message as M;
	} catch (cause) {
		throw new SecateurError("invalid-message", `message ${index} could not be copied`, { cause });
	}
}

function withStep(value: unknown, step: PatchStep, depth: number): Container {
	const { path } = step;
	const key = path[depth] as Key;
	const copy = shallowCopy(value);
	if (depth + 1 < path.length) set(copy, key, withStep(copy[key], step, depth + 1));
	else if (step.op === "set") set(copy, key, step.value);
	else if (Array.isArray(copy)) copy.splice(key as number, 1);
	else delete copy[key];
	return copy;
}

/** An assignment could run a setter that writes through to the original. */
function set(target: Container, key: Key, value: unknown): void {
	if (Array.isArray(target) || isPlain(target)) target[key as number] = value;
	else Object.defineProperty(target, key, { value, writable: true, enumerable: true, configurable: true });
}

function shallowCopy(value: unknown): Container {
	if (Array.isArray(value)) return value.slice() as unknown as Container;
	if (typeof value !== "object" || value === null) return {};
	if (isPlain(value)) return { ...value };
	const copy = Object.create(Object.getPrototypeOf(value));
	for (const key of Reflect.ownKeys(value)) {
		const field = Object.getOwnPropertyDescriptor(value, key) as PropertyDescriptor;
		Object.defineProperty(copy, key, { ...field, configurable: true, ...("value" in field && { writable: true }) });
	}
	return copy;
}

function isPlain(value: object): boolean {
	return Object.getPrototypeOf(value) === Object.prototype;
}

interface LangChainInstance {
	constructor: new (fields: unknown) => unknown;
	lc_kwargs: object;
	content: unknown;
}

function isLangChainInstance(value: unknown): value is LangChainInstance {
	return typeof value === "object" && value !== null && "lc_kwargs" in value && !isPlain(value);
}
