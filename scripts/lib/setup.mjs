// Gets what the scripts need on a machine that has only Rust and Node. Each step does nothing when already done.

import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fail, output, root, runAside } from "./shell.mjs";

export const WASM_TARGET = "wasm32-unknown-unknown";
const TOOLS_MANIFEST = join(root, "scripts", "tools", "Cargo.toml");
/** The programs of each crate in that manifest. The first tells which version is installed. */
const PROGRAMS = { "wasm-pack": ["wasm-pack"], "wasm-bindgen-cli": ["wasm-bindgen", "wasm-bindgen-test-runner"] };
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

/** Adds the wasm target, and puts the pinned wasm-pack and wasm-bindgen on the PATH. */
export function installWasmTools() {
	const libraries = output("rustc", ["--print", "target-libdir", "--target", WASM_TARGET]);
	if (libraries === undefined) fail("building secateur needs Rust: see https://rustup.rs");
	if (!existsSync(libraries)) runAside("rustup", ["target", "add", WASM_TARGET]);

	process.env.PATH = programs + delimiter + process.env.PATH;
	// wasm-pack has no switch for its daily check for updates, but skips it when this file holds no date.
	mkdirSync(programs, { recursive: true });
	writeFileSync(join(programs, "wasm-pack.stamp"), "");
	if (!Object.keys(PROGRAMS).every(hasPinnedVersion)) buildTools();
}

export function installRustLinters() {
	if (!output("cargo", ["fmt", "--version"])) runAside("rustup", ["component", "add", "rustfmt"]);
	if (!output("cargo", ["clippy", "--version"])) runAside("rustup", ["component", "add", "clippy"]);
}

/** Runs the Node script behind one of the development dependencies. */
export function runTool(path, args) {
	runAside(process.execPath, [join(root, "node_modules", path), ...args]);
}

function hasPinnedVersion(crate) {
	const [, version] = readFileSync(TOOLS_MANIFEST, "utf8").match(`${crate} = "=(.+)"`);
	const [program] = PROGRAMS[crate];
	return output(join(programs, program), ["--version"]) === `${program} ${version}`;
}

/** `cargo install --locked` would take each crate's own lock file, and fail where a mirror lacks one of its versions. */
function buildTools() {
	const target = join(toolsFolder, "target");
	const crates = Object.keys(PROGRAMS).flatMap((crate) => ["--package", crate]);
	// Unoptimized, they build several times sooner and still do their work in seconds.
	runAside("cargo", ["build", "--locked", "--manifest-path", TOOLS_MANIFEST, ...crates, "--target-dir", target]);
	for (const program of Object.values(PROGRAMS).flat()) {
		const file = process.platform === "win32" ? `${program}.exe` : program;
		copyFileSync(join(target, "debug", file), join(programs, file));
	}
	rmSync(target, { recursive: true });
}
