// The SDKs need Node 22, so each file in cases/ runs in a process of its own, on the packages of examples-ts/.
// Those in providers/ run on that folder's own packages.

import assert from "node:assert/strict";
import { readdirSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { examples, installExamples, installWithSecateur } from "../../examples-ts/install.mjs";
import { exec, node22, root } from "../support/index.mjs";

const folder = join(root, "tests", "sdk");
installExamples();
installWithSecateur(join(folder, "providers"));
rmSync(join(folder, "node_modules"), { force: true });
symlinkSync(join(examples, "node_modules"), join(folder, "node_modules"), "junction");

const env = {
	NODE_OPTIONS: "--experimental-strip-types --disable-warning=ExperimentalWarning",
	AWS_EC2_METADATA_DISABLED: "true",
	MASTRA_TELEMETRY_DISABLED: "true",
	OPENAI_AGENTS_DISABLE_TRACING: "1",
	LANGSMITH_TRACING: "false",
	LANGSMITH_TRACING_V2: "false",
	LANGCHAIN_TRACING: "",
	LANGCHAIN_TRACING_V2: "false",
};

test("the examples type-check strictly", () =>
	exec(node22(), [join(examples, "node_modules/typescript/bin/tsc"), "--project", examples]));

const cases = readdirSync(join(folder, "cases")).map((file) => `cases/${file}`);
for (const file of [...cases, "providers/ai-sdk.mjs", "providers/langchain.mjs", "providers/openai-agents.mjs"]) {
	test(file, async () => {
		const { stdout } = await exec(node22(), ["--test-reporter=spec", join(folder, file)], { env });
		assert.match(stdout, /^ℹ pass [1-9]/m, "no test passed");
		assert.match(stdout, /^ℹ skipped 0$/m);
	});
}
