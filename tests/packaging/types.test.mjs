import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { installTarball, root } from "../support/index.mjs";
import { host, linkPeers } from "./project.mjs";

// TypeScript 5, which many users still run, and whose compiler can be called as a library.
const ts = createRequire(import.meta.url)(host("typescript"));
const project = await installTarball();
const types = join(project, "node_modules/secateur/pkg/types");

const CORE = `import { prune, SecateurError, type PruneReport } from "secateur";
import { init, initSync } from "secateur/slim";
import * as replay from "secateur/replay";
import { pruningProcessor } from "secateur/mastra";

interface Mine { role: "user"; content: string; extra: number }
declare const history: readonly Mine[];
export const pruned: { messages: Mine[]; report: PruneReport } = prune(history, { preset: "lean" });
export const others = [init("secateur.wasm"), initSync(new Uint8Array()), SecateurError, replay, pruningProcessor()];
// @ts-expect-error: not a preset
prune(history, { preset: "bushy" });
`;

const ADAPTERS = `import { pruningMiddleware } from "secateur/ai-sdk";
import { pruningMiddleware as forLangChain } from "secateur/langchain";
import { pruningRunner } from "secateur/openai-agents";
import { createPlugin } from "secateur/opencode";
import { createExtension } from "secateur/pi";

export const adapters: unknown[] = [pruningMiddleware({ preset: "lean" }), forLangChain(), createExtension()];
export const runner = pruningRunner({ onReport: (_, context) => context.agent.length });
export const plugin = createPlugin({ onReport: (_, context) => context.conversationId.length });
// @ts-expect-error: not a preset
pruningMiddleware({ preset: "bushy" });
`;

function errorsIn(name, source, options) {
	writeFileSync(join(project, name), source);
	const settings = { strict: true, noEmit: true, target: "es2022", ...options };
	const program = ts.createProgram([join(project, name)], ts.convertCompilerOptionsFromJson(settings, project).options);
	const ours = program.getSourceFiles().filter(({ fileName }) => fileName.startsWith(project));
	return ours
		.flatMap((file) => [...program.getSyntacticDiagnostics(file), ...program.getSemanticDiagnostics(file)])
		.map(({ file, messageText }) => `${file.fileName}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`);
}

// A server has only Node's types, and a page only the DOM's.
const node16 = { module: "node16", lib: ["es2022"], types: ["node"], typeRoots: [join(root, "node_modules/@types")] };
const bundler = { module: "esnext", moduleResolution: "bundler", lib: ["es2022", "dom"], types: [] };

test("the core's types resolve with no peer installed", () => {
	assert.deepEqual(errorsIn("core.mts", CORE, node16), []);
	assert.deepEqual(errorsIn("core.cts", CORE, node16), []);
	assert.deepEqual(errorsIn("core.ts", CORE, bundler), []);
});

test("the adapters' types resolve beside their peers", () => {
	linkPeers(project);
	assert.deepEqual(errorsIn("adapters.mts", ADAPTERS, node16), []);
	assert.deepEqual(errorsIn("adapters.ts", ADAPTERS, bundler), []);
});

test("no published type holds any", () => {
	const names = readdirSync(types, { recursive: true }).filter((name) => name.endsWith(".d.ts"));
	assert.ok(names.length > 0);
	const holdsAny = (node) => node.kind === ts.SyntaxKind.AnyKeyword || ts.forEachChild(node, holdsAny);
	const parse = (name) => ts.createSourceFile(name, readFileSync(join(types, name), "utf8"), ts.ScriptTarget.Latest);
	assert.deepEqual(
		names.filter((name) => holdsAny(parse(name))),
		[],
	);
});
