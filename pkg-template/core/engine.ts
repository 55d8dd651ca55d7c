// The one seam between TypeScript and the wasm. An entry says where the wasm is; everything else goes through `run`.

import { createGlue } from "generated:glue";
import { SecateurError, type SecateurErrorCode } from "./error.ts";

/** One instance's exports. A new instance has a new object, so a cache keyed on it goes when the instance does. */
export type Bindings = typeof import("generated:bindings") & { memoryBytes(): number };

const MIB = 1024 * 1024;
/** It leaves a Worker of 128 MB room for the caller. */
const DEFAULT_CACHE_BYTES = 84 * MIB;
/** The tables and an ordinary call take about this much. Under a lower bound, each call would need a new instance. */
const LEAST_MEMORY = 16 * MIB;
/** What the bound leaves for the JS heap: some buffers and the code. */
const HEAP_BYTES = MIB;
/** Unless the caller has set a bound, a very large history may pass it, so that it need not be read anew each time. */
const MOST_DEFAULT_MEMORY = 320 * MIB;
const MEMORY_PER_INPUT_BYTE = 8;
const LARGE_INPUT_BYTES = 8 * MIB;

let cacheBytes: number | undefined;
/** The instances that have been given a very large history. */
const stretched = new WeakSet<Bindings>();
let compile: (() => WebAssembly.Module) | undefined;
let compiled: WebAssembly.Module | undefined;
let current: Bindings | undefined;

/** Says how to get the wasm when it is first needed. */
export function provide(source: () => WebAssembly.Module): void {
	compile = source;
}

/** Starts an instance of this module now. Throws, and changes nothing, if the module is not ours. */
export function load(module: WebAssembly.Module): void {
	current = instantiate(module);
	compiled = module;
}

/** Sets the most memory that is kept between calls. What was remembered under another bound is let go. */
export function boundMemory(bytes: number | undefined): void {
	if (bytes !== cacheBytes) discard();
	cacheBytes = bytes;
}

/** Calls into the wasm. After a trap its memory cannot be trusted, so the next call gets a fresh instance. */
export function run<T>(work: (wasm: Bindings) => T, inputBytes?: number): T {
	current ??= start();
	const wasm = current;
	try {
		return work(wasm);
	} catch (error) {
		if (isTrap(error)) {
			discard();
			throw new SecateurError("internal", `the wasm stopped and was reset: ${error.message}`, { cause: error });
		}
		throw isFromRust(error) ? new SecateurError(error.code, error.message) : error;
	} finally {
		// Wasm memory never shrinks, so only a new instance gives it back.
		if (isOverBound(wasm, inputBytes)) discard();
	}
}

function mostMemoryFor(bytes: number): number {
	return Math.max(bytes - HEAP_BYTES, LEAST_MEMORY);
}

function isOverBound(wasm: Bindings, inputBytes: number | undefined): boolean {
	if (cacheBytes !== undefined) return wasm.memoryBytes() > mostMemoryFor(cacheBytes);
	if (inputBytes === undefined) return false;
	if (inputBytes > LARGE_INPUT_BYTES) stretched.add(wasm);
	if (!stretched.has(wasm)) return wasm.memoryBytes() > mostMemoryFor(DEFAULT_CACHE_BYTES);
	return wasm.memoryBytes() > Math.max(MOST_DEFAULT_MEMORY, MEMORY_PER_INPUT_BYTE * inputBytes);
}

/** Lets go of the instance and its memory. */
function discard(): void {
	current = undefined;
}

function start(): Bindings {
	try {
		compiled ??= compile?.();
		if (compiled) return instantiate(compiled);
	} catch (cause) {
		throw loadFailure(cause);
	}
	throw new SecateurError(
		"not-initialized",
		'the wasm is not loaded: call init or initSync from "secateur/slim" first',
	);
}

export function loadFailure(cause: unknown): SecateurError {
	const reason = cause instanceof Error ? cause.message : String(cause);
	return new SecateurError("not-initialized", `could not load secateur.wasm: ${reason}`, { cause });
}

function instantiate(module: WebAssembly.Module): Bindings {
	const glue = createGlue();
	const { exports } = new WebAssembly.Instance(module, { "./secateur_bg.js": glue as WebAssembly.ModuleImports });
	const { memory, __wbindgen_start } = exports as { memory: WebAssembly.Memory; __wbindgen_start(): void };
	glue.__wbg_set_wasm(exports);
	__wbindgen_start();
	const bytes = cacheBytes ?? DEFAULT_CACHE_BYTES;
	glue.startCache(bytes, mostMemoryFor(bytes));
	return { ...glue, memoryBytes: () => memory.buffer.byteLength };
}

/** A stack overflow counts too: like a trap, it abandons Rust's frames without running their clean-up. */
export function isTrap(error: unknown): error is Error {
	if (error instanceof WebAssembly.RuntimeError) return true;
	return error instanceof Error && /^(Maximum call stack size exceeded|too much recursion)/.test(error.message);
}

function isFromRust(error: unknown): error is Error & { code: SecateurErrorCode } {
	return (
		error instanceof Error && !(error instanceof SecateurError) && error.name === "SecateurError" && "code" in error
	);
}
