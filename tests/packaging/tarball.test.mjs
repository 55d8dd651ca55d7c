import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { exec, installTarball, root, tarball, temporaryFolder } from "../support/index.mjs";

const project = await installTarball();
const installed = join(project, "node_modules/secateur");
const read = (name) => readFileSync(join(installed, name));
const manifest = JSON.parse(read("package.json"));

test("it holds the build and its papers, and brings no other package", () => {
	assert.deepEqual(readdirSync(installed).sort(), [
		"CHANGELOG.md",
		"LICENSE",
		"README.md",
		"docs",
		"package.json",
		"pkg",
	]);
	assert.deepEqual(
		readdirSync(join(project, "node_modules")).filter((name) => !name.startsWith(".")),
		["secateur"],
	);
});

test("each package that it imports is an optional peer, and pi's takes any version, as pi asks", () => {
	const modules = readdirSync(join(installed, "pkg")).filter((name) => name.endsWith(".js"));
	const code = modules.map((name) => read(`pkg/${name}`)).join("\n");
	const imports = code.matchAll(/(?:^(?:import .*|\}) from |\bimport\()"((?:@[\w-]+\/)?[\w-]+)["/]/gm);
	const packages = new Set([...imports].map(([, name]) => name));
	packages.delete("secateur");
	assert.ok(packages.has("langchain") && packages.has("@earendil-works/pi-ai"));
	for (const name of packages) assert.deepEqual(manifest.peerDependenciesMeta[name], { optional: true }, name);
	assert.equal(manifest.peerDependencies["@earendil-works/pi-ai"], "*");
});

test("npm finds no install script in it to warn of", async () => {
	const cwd = temporaryFolder();
	const flags = ["--offline", "--no-audit", "--no-fund", "--prefix", cwd];
	const { stdout, stderr } = await exec("npm", ["install", ...flags, tarball()], { cwd });
	assert.doesNotMatch(stdout + stderr, /script/i);
	// npm 10 never warns. These are the scripts that npm 11 warns of, `prepare` for a tarball that no registry served.
	for (const name of ["preinstall", "install", "postinstall", "prepare"]) assert.ok(!manifest.scripts[name], name);
});

test("every file that the manifest names is there", () => {
	const paths = JSON.stringify(manifest).match(/pkg\/[^"]+/g);
	assert.deepEqual(
		paths.filter((path) => !existsSync(join(installed, path))),
		[],
	);
});

test("no file names a folder of the machine that built it", () => {
	for (const name of readdirSync(installed, { recursive: true })) {
		if (!statSync(join(installed, name)).isFile()) continue;
		for (const folder of [`${root}/`, join(homedir(), ".cargo"), join(homedir(), ".rustup")]) {
			assert.ok(!read(name).includes(folder), `${name} names ${folder}`);
		}
	}
});

test("the wasm is within its budget", () => {
	const wasm = read("pkg/secateur.wasm");
	assert.ok(wasm.length <= 2_780_000, `${wasm.length} bytes`);
	const gzipped = gzipSync(wasm, { level: 9 }).length;
	assert.ok(gzipped <= 1_440_000, `${gzipped} bytes gzipped`);
});

test("the command is installed, and its report carries uPlot's licence", async () => {
	await exec(join(project, "node_modules/.bin/secateur"), ["replay", "--sample", "--html", "report.html"], {
		cwd: project,
	});
	const licence = readFileSync(join(root, "node_modules/uplot/LICENSE"), "utf8");
	assert.ok(readFileSync(join(project, "report.html"), "utf8").includes(licence));
});
