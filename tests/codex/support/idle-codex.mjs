#!/usr/bin/env node
// Takes the place of a running Codex, so that a test can send what the real one never would. It prints its arguments
// and its environment, and exits with the code that it is then given. The real one still answers for the settings.

import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const args = process.argv.slice(2);
if (args.includes("--version")) {
	console.log(`codex-cli ${process.env.VERSION ?? "0.177.4"}`);
} else if (args.includes("app-server")) {
	spawnSync(fileURLToPath(new URL("../host/node_modules/.bin/codex", import.meta.url)), args, { stdio: "inherit" });
} else {
	if (process.env.PRINTS_SIGNALS) process.on("SIGINT", (name) => console.error(name));
	process.stdin.on("data", (code) => process.exit(Number(code)));
	console.log(JSON.stringify({ args, env: process.env, pid: process.pid }));
}
