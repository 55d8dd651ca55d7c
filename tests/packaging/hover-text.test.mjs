// What an editor shows for the published names. The manual sends its readers there for the details.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, relative } from "node:path";
import { test } from "node:test";
import { installTarball, root } from "../support/index.mjs";
import { host, linkPeers } from "./project.mjs";

const ts = createRequire(import.meta.url)(host("typescript"));
const project = await installTarball();
linkPeers(project);
const installed = join(project, "node_modules/secateur");
const types = join(installed, "pkg/types");

const WITH_EXAMPLES = {
	".": ["prune", "digest", "recall", "recallTool", "markCache", "countTokens", "validate"],
	"./ai-sdk": ["pruningMiddleware"],
	"./langchain": ["pruningMiddleware"],
	"./mastra": ["pruningProcessor"],
	"./openai-agents": ["pruningRunner"],
	"./opencode": ["createPlugin"],
	"./pi": ["createExtension"],
	"./replay": ["replay"],
};
/** What an example may use without showing where it comes from. */
const READERS_OWN = `
declare const history: { role: string; content: unknown }[];
declare const call: { input: unknown };
declare const file: File;
declare const model: Exclude<import("ai").LanguageModel, string>;
declare const agent: import("@openai/agents").Agent;
declare const tools: import("@langchain/core/tools").DynamicStructuredTool[];
`;
/** These files restate the types of a host that is no peer. Only the host makes or reads such values. */
const HOSTS_OWN = /\/host\.d\.ts$/;

const settings = { strict: true, target: "es2022", module: "node16", lib: ["es2022", "dom"] };
const withNode = { types: ["node"], typeRoots: [join(root, "node_modules/@types")] };
const { options } = ts.convertCompilerOptionsFromJson({ ...settings, ...withNode, moduleDetection: "force" }, project);
const entries = Object.entries(JSON.parse(readFileSync(join(installed, "package.json"))).exports)
	.filter(([, { types }]) => types)
	.map(([entry, { types }]) => [entry, join(installed, types.default ?? types)]);
const program = ts.createProgram(
	entries.map(([, path]) => path),
	options,
);
const checker = program.getTypeChecker();

const fileOf = (node) => node.getSourceFile().fileName;
const resolved = (symbol) => (symbol?.flags & ts.SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol);
const declarationsOf = (symbol) => (resolved(symbol)?.declarations ?? []).filter((it) => fileOf(it).startsWith(types));
const exportsOf = (path) => checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(path)));

/** Each exported declaration, each of ours that one of them mentions, and all their members. */
function published() {
	const declarations = new Set(entries.flatMap(([, path]) => exportsOf(path).flatMap(declarationsOf)));
	const members = [];
	const visit = (node) => {
		if (ts.getCombinedModifierFlags(node) & ts.ModifierFlags.Private || node.name?.text?.startsWith("#")) return;
		if ((ts.isTypeElement(node) || ts.isClassElement(node)) && node.name) members.push(node);
		const mentioned = node.typeName ?? node.exprName ?? node.qualifier ?? node.expression;
		for (const declaration of mentioned ? declarationsOf(checker.getSymbolAtLocation(mentioned)) : []) {
			if (!ts.isTypeParameterDeclaration(declaration) && !HOSTS_OWN.test(fileOf(declaration))) {
				declarations.add(declaration);
			}
		}
		ts.forEachChild(node, visit);
	};
	for (const declaration of declarations) visit(declaration);
	return [...declarations, ...members];
}

function nameOf(node) {
	const owner = ts.findAncestor(node.parent, (it) => it.name);
	return `${owner ? `${nameOf(owner)}.` : `${relative(types, fileOf(node))}: `}${node.name?.getText() ?? "default"}`;
}

const commentOf = (node) => ts.getJSDocCommentsAndTags(node).findLast(ts.isJSDoc);
const textOf = (node) => ts.getTextOfJSDocComment(commentOf(node)?.comment) ?? "";
const examplesOf = (node) =>
	(commentOf(node)?.tags ?? [])
		.filter(({ tagName }) => tagName.text === "example")
		.map(({ comment }) => ts.getTextOfJSDocComment(comment).replace(/^```.*$/gm, ""));

const all = published();
const namesWhere = (isFaulty) => all.filter(isFaulty).map(nameOf);

test("every published name has hover text", () => {
	const names = all.map(nameOf).join("\n");
	for (const deep of ["LimitOptions.replyTokens", "KeptShares.calls", "NoteStore.get", "Compactor.compact"]) {
		assert.ok(names.includes(deep), `the walk does not reach ${deep}`);
	}
	assert.deepEqual(
		namesWhere((node) => textOf(node) === ""),
		[],
	);
});

test("every option says what its default is", () => {
	const isOption = (node) => {
		const owner = ts.findAncestor(node.parent, (it) => it.name)?.name.text;
		return node.questionToken && /(options|Overrides|Settings|Policy)$/i.test(owner);
	};
	assert.ok(all.filter(isOption).length > 80);
	assert.deepEqual(
		namesWhere((node) => isOption(node) && !/\bdefault/i.test(textOf(node))),
		[],
	);
});

test("no hover text spells a name as Rust does", () => {
	const ours = new Set(all.map((node) => node.name?.text));
	const inCamelCase = (name) => name.replace(/_([a-z])/g, (_, letter) => letter.toUpperCase());
	const isRusts = (name) => !ours.has(name) && ours.has(inCamelCase(name));
	const spellsRust = (text) => /::|\[`|`(None|Some)\b/.test(text) || text.match(/\b[a-z]+(_[a-z]+)+\b/g)?.some(isRusts);
	assert.deepEqual(
		namesWhere((node) => spellsRust(textOf(node))),
		[],
	);
});

test("the main functions have examples", () => {
	const without = Object.entries(WITH_EXAMPLES).flatMap(([entry, names]) => {
		const exported = exportsOf(new Map(entries).get(entry));
		const hasExample = (name) => declarationsOf(exported.find((it) => it.name === name)).flatMap(examplesOf).length > 0;
		return names.filter((name) => !hasExample(name)).map((name) => `${entry}: ${name}`);
	});
	assert.deepEqual(without, []);
});

test("every example type-checks", () => {
	const sources = new Map();
	for (const node of all) {
		for (const example of examplesOf(node)) {
			const path = join(project, `example-${sources.size}.mts`);
			const isOwn = (line) => !new RegExp(`const ${line.match(/const (\w+)/)?.[1]}\\b`).test(example);
			writeFileSync(path, `${example}\n${READERS_OWN.split("\n").filter(isOwn).join("\n")}`);
			sources.set(path, nameOf(node));
		}
	}
	const examples = ts.createProgram([...sources.keys()], options, undefined, program);
	const errors = [...sources].flatMap(([path, name]) => {
		const file = examples.getSourceFile(path);
		return [...examples.getSyntacticDiagnostics(file), ...examples.getSemanticDiagnostics(file)].map(
			({ messageText }) => `${name}: ${ts.flattenDiagnosticMessageText(messageText, "\n")}`,
		);
	});
	assert.deepEqual(errors, []);
});
