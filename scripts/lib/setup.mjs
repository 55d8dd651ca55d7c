// Gets what the scripts need on a machine that has only Rust and Node. Each step does nothing when already done.

import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fail, output, root, runAside, succeeds } from "./shell.mjs";

export const WASM_TARGET = "wasm32-unknown-unknown";
const WASM_PACK_VERSION = "0.15.1";
const toolsFolder = join(homedir(), ".cache", "secateur-tools");
const programs = join(toolsFolder, "bin");

export const readJson = (path) => JSON.parse(readFileSync(path, "utf8"));

/** Installs a folder's dependencies from its lock file, unless the locked versions are there. */
export function installPackages(folder = root, { scripts = false } = {}) {
	const { packages } = readJson(join(folder, "package-lock.json"));
	const isInstalled = (name) => {
		const manifest = join(folder, "node_modules", name, "package.json");
		return existsSync(manifest) && readJson(manifest).version === packages[`node_modules/${name}`].version;
	};
	if (Object.keys({ ...packages[""].dependencies, ...packages[""].devDependencies }).every(isInstalled)) return;
	// An outer npm hands its flags down: `npm pack --dry-run` or `npm install --global` must not steer this install.
	const flags = ["--include=dev", "--no-dry-run", "--no-global", "--no-audit", "--no-fund"];
	// A test host's lock file may lack another platform's optional binary. `npm ci` refuses that; this adds it if needed.
	const install = folder === root ? ["ci"] : ["install", "--no-save"];
	runAside("npm", [...install, ...flags, `--ignore-scripts=${!scripts}`], { cwd: folder });
}

/** Adds the wasm target, and puts wasm-pack and the crate's own version of wasm-bindgen on the PATH. */
export function installWasmTools() {
	const libraries = output("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]);
	if (libraries === undefined) fail("building secateur needs Rust: see https://rustup.rs");
	if (!existsSync(libraries)) runAside("rustup", ["target", "add", WASM_TARGET]);

	process.env.PATH = programs + delimiter + process.env.PATH;
	// wasm-pack has no switch for its daily check for updates, but skips it when this file holds no date.
	mkdirSync(programs, { recursive: true });
	writeFileSync(join(programs, "wasm-pack.stamp"), "");
	const lock = readFileSync(join(root, "Cargo.lock"), "utf8");
	installCrate("wasm-pack", "wasm-pack", WASM_PACK_VERSION);
	installCrate("wasm-bindgen-cli", "wasm-bindgen", lock.match(/name = "wasm-bindgen"\s+version = "(.+)"/)[1]);
}

export function installRustLinters() {
	if (!output("cargo", ["fmt", "--version"])) runAside("rustup", ["component", "add", "rustfmt"]);
	if (!output("cargo", ["clippy", "--version"])) runAside("rustup", ["component", "add", "clippy"]);
}

/** Runs the Node script behind one of the development dependencies. */
export function runTool(path, args) {
	runAside(process.execPath, [join(root, "node_modules", path), ...args]);
}

function installCrate(crate, program, version) {
	if (output(join(programs, program), ["--version"]) === `${program} ${version}`) return;
	// Unoptimized, they install several times sooner and still do their work in seconds.
	const install = ["install", crate, "--version", version, "--root", toolsFolder, "--debug", "--force"];
	// The newest dependencies can need a newer Rust, so the crate's own lock file comes first.
	if (succeeds("cargo", [...install, "--locked"])) return;
	console.error(`${crate} could not be built from its lock file. A mirror may lack a version, so it is tried without.`);
	runAside("cargo", install);
}
