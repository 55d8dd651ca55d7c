// Compiles the crate. Results are kept under a hash of their inputs, so unchanged Rust is never compiled twice.

import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { installWasmTools, runTool, WASM_TARGET } from "./setup.mjs";
import { output, root, runAside } from "./shell.mjs";

const INPUTS = ["Cargo.toml", "Cargo.lock", "build.rs", "src", ".cargo", "scripts/lib/wasm.mjs"];
const BUILDS_KEPT = 12;
/** The test of an install from git points its clone here. */
export const cache = process.env.SECATEUR_BUILD_CACHE ?? join(root, "node_modules", ".cache", "secateur");

/** Where wasm-pack's output is left. tsconfig.json reads the binding's types from here. */
export const bindingsFolder = join(root, "target", "bindings");

export function buildWasm({ dev }) {
	const hash = hashInputs();
	const release = join(cache, hash);
	const build = dev && !existsSync(release) ? `${release}-dev` : release;
	if (!existsSync(build)) {
		rmSync(bindingsFolder, { recursive: true, force: true });
		compile(dev);
		keep(build);
	}
	cpSync(build, bindingsFolder, { recursive: true });
}

function compile(dev) {
	installWasmTools();
	const profile = dev ? ["--profile", "quick"] : ["--release"];
	const flags = ["--mode", "no-install", "--target", "bundler", "--no-pack", "--no-opt", "--out-dir", bindingsFolder];
	// A dev build is never published, and without these flags other checkouts can reuse what it compiled.
	const releaseFlags = dev ? [] : [...pathRemaps(), ...inliningFlags()];
	const rustflags = `target.${WASM_TARGET}.rustflags=${JSON.stringify(releaseFlags)}`;
	runAside("wasm-pack", ["--log-level", "error", "build", ...profile, ...flags, ".", "--config", rustflags], {
		// Either variable would replace our flags, SIMD included.
		env: { ...process.env, RUSTFLAGS: undefined, CARGO_ENCODED_RUSTFLAGS: undefined },
	});
	if (dev) return;
	const wasm = join(bindingsFolder, "secateur_bg.wasm");
	// By default wasm-opt too inlines every function that has one caller.
	const optimize = ["-O3", "--one-caller-inline-max-function-size", "40"];
	// gzip does better with the copies of a generic function side by side, and with the tables not cut up at their zeros.
	const compress = ["--reorder-functions-by-name", "--skip-pass=memory-packing"];
	const passes = [...optimize, ...compress, "--strip-debug", "--strip-producers"];
	runTool("binaryen/bin/wasm-opt", [wasm, ...passes, "-o", wasm]);
}

/**
 * LLVM inlines nearly every function that has one caller. V8 compiles a function whole, so the huge functions that
 * result make the first call in a process slow. That rule's bonus has no option, so all that it is weighed against is
 * scaled up instead.
 */
function inliningFlags() {
	const scale = 100;
	const weights = {
		"inline-instr-cost": 5,
		"inline-call-penalty": 25,
		"inline-threshold": 30,
		"inlinehint-threshold": 200,
	};
	return Object.entries(weights).map(([name, weight]) => `-Cllvm-args=-${name}=${weight * scale}`);
}

/** Panic locations name source files, and would carry this machine's folders into the wasm. */
function pathRemaps() {
	const folders = {
		secateur: root,
		cargo: process.env.CARGO_HOME ?? join(homedir(), ".cargo"),
		rust: output("rustc", ["--print", "sysroot"]),
	};
	return Object.entries(folders).map(([name, folder]) => `--remap-path-prefix=${folder}=${name}`);
}

function hashInputs() {
	const hash = createHash("sha256").update(output("rustc", ["--version"]) ?? "");
	const add = (path) => {
		const stats = statSync(join(root, path), { throwIfNoEntry: false });
		if (stats?.isFile()) hash.update(`${path}\0`).update(readFileSync(join(root, path)));
		else if (stats) for (const name of readdirSync(join(root, path)).sort()) add(`${path}/${name}`);
	};
	INPUTS.forEach(add);
	return hash.digest("hex").slice(0, 16);
}

function keep(build) {
	mkdirSync(cache, { recursive: true });
	const oldestFirst = readdirSync(cache)
		.map((name) => join(cache, name))
		.sort((a, b) => statSync(a).mtimeMs - statSync(b).mtimeMs);
	for (const old of oldestFirst.slice(0, -BUILDS_KEPT)) rmSync(old, { recursive: true, force: true });
	// Renamed into place, so that an interrupted copy never passes for a build.
	const partial = `${build}.${process.pid}`;
	cpSync(bindingsFolder, partial, { recursive: true });
	if (existsSync(build)) rmSync(partial, { recursive: true });
	else renameSync(partial, build);
}
